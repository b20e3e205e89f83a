import { serve } from '@hono/node-server';
import { createApp } from './app.ts';
import { buildApp } from './build.ts';
import { readUpstreamConfig } from './model.ts';

const HOST = '127.0.0.1';
const port = Number(process.env['PORT'] ?? 4200);

buildApp();

const { fetch } = createApp(readUpstreamConfig(process.env));

serve({ fetch, port, hostname: HOST, overrideGlobalObjects: false }, (address) => {
  console.log(`The sample app is at http://${HOST}:${address.port}`);
}).on('error', (error: Error) => {
  console.error(`${error.message}. Set PORT to use another port.`);
  process.exit(1);
});
