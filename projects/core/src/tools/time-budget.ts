import {
  asyncScheduler,
  defer,
  identity,
  map,
  takeUntil,
  tap,
  throwError,
  timeout,
  timer,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { StreamError } from '../errors/stream-error';
import { MAX_TIMER_DELAY_MS } from '../transport/watchdog';

/** Creates an operator that counts a step's duration against the turn's timeout. */
export type TimeTracker = <T>() => MonoTypeOperatorFunction<T>;

/**
 * Creates a time budget that only tracked steps consume, so waiting for the user is excluded. The
 * step that exhausts it fails with `timeout`.
 */
export function createTimeBudget(totalMs: number): TimeTracker {
  if (totalMs === Infinity) return () => identity;
  let remainingMs = totalMs;
  const throwTimeoutError = (): never => {
    throw new StreamError(
      'timeout',
      `toolbox(): the turn exceeded timeoutMs (${totalMs}). Retry, or raise the limit.`,
    );
  };
  return () => (step$) =>
    defer(() => {
      // Checked synchronously: the timer would let a handler start and then abort it.
      if (remainingMs <= 0) throwTimeoutError();
      const deadline = asyncScheduler.now() + remainingMs;
      const updateRemainingTime = (): void => void (remainingMs = deadline - asyncScheduler.now());
      return step$.pipe(
        takeUntil(timer(clampTimerDelay(remainingMs)).pipe(map(throwTimeoutError))),
        tap({
          next: updateRemainingTime,
          complete: updateRemainingTime,
          error: updateRemainingTime,
        }),
      );
    });
}

/** Fails with the result of `createError` if no value arrives within `timeoutMs`. */
export function failAfter<T>(
  timeoutMs: number,
  createError: () => Error,
): MonoTypeOperatorFunction<T> {
  return timeout({ first: clampTimerDelay(timeoutMs), with: () => throwError(createError) });
}

/** Timers fire immediately when their delay overflows 32 bits. */
function clampTimerDelay(delayMs: number): number {
  return Math.min(delayMs, MAX_TIMER_DELAY_MS);
}
