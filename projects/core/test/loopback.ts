import { serve } from '@hono/node-server';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Fetch } from 'turnstream';
import type { Handler } from 'turnstream/testing';

export interface Loopback {
  readonly origin: string;
  /** Resolves relative URLs against the server. */
  readonly fetch: Fetch;
  close(): Promise<void>;
}

/** Serves a handler on a real socket. A body that fails resets its connection. */
export async function startLoopbackServer(handler: Handler): Promise<Loopback> {
  const server = serve({
    hostname: '127.0.0.1',
    port: 0,
    overrideGlobalObjects: false,
    async fetch(request, { outgoing }) {
      const response = await handler(request);
      const reader = response.body?.getReader();
      if (!reader) return response;
      const cancelBody = (): void => void reader.cancel().catch(() => undefined);
      if (outgoing.destroyed) cancelBody();
      outgoing.once('close', cancelBody);
      const body = new ReadableStream<Uint8Array>({
        async pull(controller) {
          const readResult = await reader.read().catch(() => undefined);
          if (readResult?.value) return controller.enqueue(readResult.value);
          if (readResult) return controller.close();
          // Lets the written bytes reach the client first.
          await new Promise((resolve) => setTimeout(resolve, 2));
          outgoing.destroy();
        },
      });
      return new Response(body, response);
    },
  }) as Server;
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    fetch: (url, init) => fetch(new URL(url, origin), init),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
