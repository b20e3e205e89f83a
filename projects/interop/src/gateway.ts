import { Hono } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';
import { cors } from 'hono/cors';
import { proxy } from 'hono/proxy';
import type { Handler } from 'turnstream/testing';
import { startLoopbackServer, type Loopback } from '../../core/test/loopback.ts';

export interface GatewayOptions {
  /** The bearer token that requests must have. Default: none is required. */
  readonly token?: string;
  /** The origins that CORS allows. It is read for each request, so a test can add to it. */
  readonly allowedOrigins: readonly string[];
}

export interface Gateway extends Loopback {
  /** Every request that arrived, including preflights and rejected ones. */
  readonly requests: readonly Request[];
}

/** Serves `handler` on its own origin, behind the CORS rules of docs/deploying.md and a token. */
export async function startGateway(
  handler: Handler,
  { token, allowedOrigins }: GatewayOptions,
): Promise<Gateway> {
  const app = new Hono().use(
    cors({
      origin: (origin) => (allowedOrigins.includes(origin) ? origin : null),
      allowHeaders: ['authorization', 'content-type'],
      exposeHeaders: [
        'Retry-After',
        'Stream-Next-Offset',
        'Stream-Up-To-Date',
        'Stream-Cursor',
        'Stream-Closed',
      ],
    }),
  );
  if (token) app.use(bearerAuth({ token }));
  app.all('*', ({ req }) => handler(req.raw));

  const requests: Request[] = [];
  const server = await startLoopbackServer((request) => {
    requests.push(request);
    return app.fetch(request);
  });
  return { ...server, requests };
}

/** Forwards requests to `origin`. Its CORS headers are removed, so only the gateway's apply. */
export function createProxyHandler(origin: string): Handler {
  return async (request) => {
    const { pathname, search } = new URL(request.url);
    const response = await proxy(origin + pathname + search, { raw: request });
    const headers = [...response.headers].filter(([name]) => !name.startsWith('access-control-'));
    return new Response(response.body, { status: response.status, headers });
  };
}
