import {
  NEVER,
  asyncScheduler,
  concat,
  defer,
  filter,
  fromEvent,
  ignoreElements,
  merge,
  retry,
  timer,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import { toStreamError, type StreamError } from '../errors/stream-error';
import { MAX_TIMER_DELAY_MS } from './watchdog';

/** A connection that lasts this long counts as healthy, even if it was idle. */
const HEALTHY_DURATION_MS = 10_000;

/** Describes a scheduled retry. */
export interface RetryNotice {
  /** Starts at 1, and resets after a healthy connection. */
  readonly attempt: number;
  readonly delayMs: number;
  readonly error: StreamError;
}

/** Configures the delay between attempts and their maximum number. */
export interface BackoffOptions {
  /** The first delay, which doubles with each attempt. Default: 250. */
  readonly initialDelayMs?: number;
  /** Default: 30,000. */
  readonly maxDelayMs?: number;
  /** The maximum fraction by which each delay is randomly reduced. Default: 0.5. */
  readonly jitter?: number;
  /**
   * The maximum number of consecutive attempts. Default: no limit when following a conversation, 10
   * when resuming a turn and 5 for a single read. A POST is capped at 3.
   */
  readonly maxAttempts?: number;
  readonly onRetry?: (notice: RetryNotice) => void;
}

/** A stream's retry policy. */
export interface RetryRule {
  /** The default for `maxAttempts`. */
  readonly attempts: () => number;
  /** @param sameCodeCount - The number of consecutive attempts that failed with `error.code`. */
  allows(error: StreamError, sameCodeCount: number, failureCount: number): boolean;
  /** Returns a value that changes as the stream progresses. If omitted, no attempt is healthy. */
  readonly progress?: () => unknown;
  readonly onRetry?: (notice: RetryNotice) => void;
}

/** Resubscribes after an error that `rule` allows, with exponential backoff and jitter. */
export function retryWithBackoff<T>(
  options: BackoffOptions,
  rule: RetryRule,
): MonoTypeOperatorFunction<T> {
  return (source$) =>
    defer(() => {
      let lastCode: string | undefined;
      let sameCodeCount = 0;
      let failureCount = 0;
      let startedAt = 0;
      let progressAtStart: unknown;

      const isHealthyAttempt = ({ code }: StreamError): boolean => {
        if (!rule.progress) return false;
        // A bounded stream must exhaust its attempts even if each one fails slowly.
        const isDurationRelevant = code === 'stream_interrupted' || rule.attempts() === Infinity;
        const isLongLived = asyncScheduler.now() - startedAt >= HEALTHY_DURATION_MS;
        return rule.progress() !== progressAtStart || (isDurationRelevant && isLongLived);
      };

      const scheduleRetry = (thrown: unknown): Observable<unknown> => {
        const error = toStreamError(thrown);
        if (isHealthyAttempt(error)) failureCount = sameCodeCount = 0;
        failureCount++;
        sameCodeCount = error.code === lastCode ? sameCodeCount + 1 : 1;
        lastCode = error.code;
        const isExhausted = failureCount >= (options.maxAttempts ?? rule.attempts());
        if (isExhausted || !rule.allows(error, sameCodeCount, failureCount)) throw thrown;

        const retryAfterMs = Math.min(error.retryAfterMs ?? 0, MAX_TIMER_DELAY_MS);
        const delayMs = Math.max(retryAfterMs, getBackoffDelay(failureCount, options));
        const notice = { attempt: failureCount, delayMs, error };
        rule.onRetry?.(notice);
        options.onRetry?.(notice);
        const backoff$ = merge(timer(delayMs - retryAfterMs), observeResumeEvents());
        // Coming online or becoming visible shortens the backoff, but never `Retry-After`.
        return retryAfterMs
          ? concat(timer(retryAfterMs).pipe(ignoreElements()), backoff$)
          : backoff$;
      };

      return defer(() => {
        startedAt = asyncScheduler.now();
        progressAtStart = rule.progress?.();
        return source$;
      }).pipe(retry({ delay: scheduleRetry }));
    });
}

export function getBackoffDelay(
  failureCount: number,
  { initialDelayMs = 250, maxDelayMs = 30_000, jitter = 0.5 }: BackoffOptions,
): number {
  const baseDelayMs = Math.min(maxDelayMs, initialDelayMs * 2 ** Math.min(failureCount - 1, 30));
  return Math.round(baseDelayMs * (1 - jitter * Math.random()));
}

/** Emits when the browser comes online or the page becomes visible. */
function observeResumeEvents(): Observable<unknown> {
  return merge(
    'addEventListener' in globalThis ? fromEvent(globalThis, 'online') : NEVER,
    typeof document === 'undefined'
      ? NEVER
      : fromEvent(document, 'visibilitychange').pipe(
          filter(() => document.visibilityState === 'visible'),
        ),
  );
}
