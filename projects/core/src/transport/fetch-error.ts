import { StreamError, createInterruptedError, isStreamError } from '../errors/stream-error';

/** Converts a rejection of `fetch`. */
export function toFetchError(cause: unknown): StreamError {
  if (isStreamError(cause)) return cause;
  if ((cause as Partial<Error> | undefined)?.name === 'TimeoutError') {
    return new StreamError('timeout', 'The request timed out. Retry, or raise the limit.', {
      cause,
    });
  }
  return (
    toNodeTimeoutError(cause) ??
    new StreamError(
      'network_error',
      'fetch() received no response. Check the network, the endpoint and, in a browser, CORS.',
      { cause },
    )
  );
}

/** Converts a rejection of a body's reader. */
export function toReadError(cause: unknown): StreamError {
  return toNodeTimeoutError(cause) ?? createInterruptedError(cause);
}

/** Node's `fetch` has idle timeouts of its own, which only the app's dispatcher can raise. */
function toNodeTimeoutError(cause: unknown): StreamError | undefined {
  const code = (cause as { cause?: { code?: string } } | undefined)?.cause?.code;
  if (!/(BODY|HEADERS)_TIMEOUT/.test(String(code))) return undefined;
  return new StreamError(
    'stalled',
    "Node's fetch() timed out before idleTimeoutMs. Raise its bodyTimeout and headersTimeout (300 s).",
    { cause },
  );
}
