import { isTransient, type StreamError } from '../errors/stream-error';
import type { RetryRule } from './backoff';
import { isRead, type HttpRequest } from './http-request';

const MAX_READ_ATTEMPTS = 5;
const MAX_SEND_ATTEMPTS = 3;
const MAX_AUTH_ATTEMPTS = 3;
const MAX_SEND_RETRY_AFTER_MS = 60_000;

/**
 * Allows a read's retry after any transient error, and up to 3 attempts after an authorisation
 * error, in case the credentials are refreshed.
 */
export function isReadRetryable(error: StreamError, sameCodeCount: number): boolean {
  const isAuthError = error.code === 'unauthorized' || error.code === 'forbidden';
  return isAuthError ? sameCodeCount < MAX_AUTH_ATTEMPTS : isTransient(error);
}

/** Returns the retry rule for a request that has not delivered any event yet. */
export function getRetryRule(request: HttpRequest): RetryRule {
  if (isRead(request)) {
    return { attempts: () => MAX_READ_ATTEMPTS, allows: isReadRetryable };
  }
  return {
    attempts: () => MAX_SEND_ATTEMPTS,
    allows: (error, _sameCodeCount, failureCount) =>
      failureCount < MAX_SEND_ATTEMPTS &&
      (error.retryAfterMs ?? 0) <= MAX_SEND_RETRY_AFTER_MS &&
      error.retryable &&
      (error.code === 'rate_limited' || (request.idempotent === true && isTransient(error))),
  };
}
