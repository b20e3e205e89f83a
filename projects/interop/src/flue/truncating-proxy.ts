import { once } from 'node:events';
import { createServer, request as sendRequest } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface TruncatingProxy {
  readonly url: URL;
  readonly counts: { disconnects: number; historyRequests: number };
  close(): void;
}

/**
 * Forwards requests to `target` and truncates `view=updates` responses, alternating between a
 * connection reset and a clean close.
 *
 * @param getNextByteLimit - Returns how many bytes of the next such response to forward.
 */
export async function startTruncatingProxy(
  target: URL,
  getNextByteLimit: () => number,
): Promise<TruncatingProxy> {
  const counts = { disconnects: 0, historyRequests: 0 };
  const server = createServer((request, response) => {
    const { url = '', method, headers } = request;
    const upstreamRequest = sendRequest(
      new URL(url, target),
      { method, headers },
      (upstreamResponse) => {
        if (url.includes('view=history')) counts.historyRequests++;
        let remainingBytes = url.includes('view=updates') ? getNextByteLimit() : Infinity;
        const { 'content-length': _length, ...forwardedHeaders } = upstreamResponse.headers;
        response.writeHead(upstreamResponse.statusCode ?? 502, forwardedHeaders).flushHeaders();
        upstreamResponse.on('data', (bytes: Buffer) => {
          if (remainingBytes < 0) return;
          const allowedBytes = bytes.subarray(0, remainingBytes);
          remainingBytes -= bytes.length;
          if (remainingBytes >= 0) response.write(allowedBytes);
          else if (counts.disconnects++ % 2) response.end(allowedBytes);
          else response.write(allowedBytes, () => response.destroy());
        });
        upstreamResponse.on('end', () => remainingBytes >= 0 && response.end());
      },
    );
    upstreamRequest.on('error', () => response.destroy());
    response.on('close', () => upstreamRequest.destroy());
    request.pipe(upstreamRequest);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(target);
  url.port = `${(server.address() as AddressInfo).port}`;
  return { url, counts, close: () => server.close().closeAllConnections() };
}
