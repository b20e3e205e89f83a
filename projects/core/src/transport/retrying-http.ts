import { retryWithBackoff, type BackoffOptions } from './backoff';
import type { CallConnection } from './exchange';
import { createHttp, type Http } from './http';
import { getRetryRule } from './retry-rules';
import { createRetryingStream } from './retrying-stream';

export interface RetryingConnection extends CallConnection {
  /** Runs a request that has `resume`. The agent supplies it, so that others need not bundle it. */
  readonly createResumingStream?: typeof createRetryingStream;
}

/** Creates an `Http` that retries when safe. Only `reconnect` and conversations bundle it. */
export function createRetryingHttp(connection: RetryingConnection, options: BackoffOptions): Http {
  const baseHttp = createHttp(connection, true);
  const http: Http = {
    ...baseHttp,
    stream: (request) =>
      ((request.resume && connection.createResumingStream) ?? createRetryingStream)(http, request),
    json: (request) => baseHttp.json(request).pipe(http.retry(getRetryRule(request))),
    retry: (rule) => retryWithBackoff(options, rule),
    once: createHttp(connection),
  };
  return http;
}
