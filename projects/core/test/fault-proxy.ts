import { once } from 'node:events';
import {
  createServer,
  request as sendRequest,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { constants, createGzip } from 'node:zlib';

/** The fault injected into one request. `offset` is a byte offset in the response body. */
export type Fault =
  | { readonly kind: 'none' | 'gzip' | 'buffer' | 'lose-response' }
  | { readonly kind: 'reset' | 'close' | 'stall'; readonly offset: number }
  | { readonly kind: 'refuse'; readonly status: number };

export interface FaultProxy {
  readonly origin: string;
  /** Returns the number of responses that the client has not closed. */
  readonly getOpenCount: () => number;
  close(): void;
}

const BUFFER_MS = 10;

/** Starts an HTTP proxy on loopback that injects the result of `getNextFault` into each request. */
export async function startFaultProxy(
  target: string,
  getNextFault: (url: string) => Fault,
): Promise<FaultProxy> {
  let openCount = 0;
  const server = createServer((request, response) => {
    const { url = '', method, headers } = request;
    const fault = getNextFault(url);
    openCount++;
    response.on('close', () => openCount--);
    if (fault.kind === 'refuse') return void response.writeHead(fault.status).end();
    const upstream = sendRequest(new URL(url, target), { method, headers }, (upstreamResponse) =>
      relayResponse(upstreamResponse, response, fault),
    );
    upstream.on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
    request.pipe(upstream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    getOpenCount: () => openCount,
    close: () => server.close().closeAllConnections(),
  };
}

function relayResponse(
  upstreamResponse: IncomingMessage,
  response: ServerResponse,
  fault: Fault,
): void {
  if (fault.kind === 'lose-response') return void response.destroy();
  const { 'content-length': _length, ...headers } = upstreamResponse.headers;
  const shouldCompress = fault.kind === 'gzip' && upstreamResponse.statusCode !== 204;
  response
    .writeHead(upstreamResponse.statusCode ?? 502, {
      ...headers,
      ...(shouldCompress && { 'content-encoding': 'gzip' }),
    })
    .flushHeaders();
  if (shouldCompress) {
    return void upstreamResponse.pipe(createGzip({ flush: constants.Z_SYNC_FLUSH })).pipe(response);
  }
  if (fault.kind === 'buffer') {
    upstreamResponse.pause();
    setTimeout(() => upstreamResponse.resume(), BUFFER_MS);
  }

  let remainingBytes = 'offset' in fault ? fault.offset : Infinity;
  upstreamResponse.on('data', (bytes: Buffer) => {
    if (remainingBytes < 0) return;
    const allowedBytes = bytes.subarray(0, remainingBytes);
    remainingBytes -= bytes.length;
    if (remainingBytes < 0 && fault.kind === 'close') response.end(allowedBytes);
    else {
      response.write(
        allowedBytes,
        () => remainingBytes < 0 && fault.kind === 'reset' && response.destroy(),
      );
    }
  });
  upstreamResponse.on('end', () => remainingBytes >= 0 && response.end());
}
