import type { Server } from 'node:http';
import { serve } from '@hono/node-server';

export interface TestServer {
  readonly url: string;
  close(): void;
}

/** Serves the `fetch` handler on a free loopback port. */
export function startServer(
  fetch: (request: Request) => Response | Promise<Response>,
): Promise<TestServer> {
  const { promise, resolve } = Promise.withResolvers<TestServer>();
  const options = { fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false };
  const server = serve(options, ({ port }) =>
    resolve({
      url: `http://127.0.0.1:${port}`,
      close: () => server.close().closeAllConnections(),
    }),
  ) as Server;
  return promise;
}
