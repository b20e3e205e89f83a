import { asyncScheduler, defer, ignoreElements, repeat, tap, timer, type Observable } from 'rxjs';
import { StreamError } from '../errors/stream-error';

/** Time for buffered bytes to arrive after the page was suspended. */
const SUSPENSION_GRACE_MS = 5000;
export const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;

export interface Watchdog {
  /** Records activity, which restarts the idle timeout. */
  readonly reset: () => void;
  /** Starts or restarts the event timeout, from the latest activity. */
  readonly resetEventTimeout: () => void;
  /** Fails with `stalled` when either timeout expires. */
  readonly stalled$: Observable<never>;
}

/** Uses one timer and deadlines, because a timer per chunk costs as much as reading the chunk. */
export function createWatchdog(
  idleTimeoutMs: number,
  eventTimeoutMs: number,
  uploadMs: number,
  isWaiting?: () => boolean,
): Watchdog {
  let activityTime = asyncScheduler.now() + uploadMs;
  let eventTime = Infinity;
  let graceDeadline = 0;
  const getDeadline = (): number =>
    Math.max(Math.min(activityTime + idleTimeoutMs, eventTime + eventTimeoutMs), graceDeadline);

  const check$ = defer(() => {
    const startTime = asyncScheduler.now();
    const delayMs = Math.min(
      getDeadline() - startTime,
      idleTimeoutMs,
      eventTimeoutMs,
      MAX_TIMER_DELAY_MS,
    );
    return timer(delayMs).pipe(
      tap(() => {
        const now = asyncScheduler.now();
        if (isWaiting?.()) {
          activityTime = now;
          eventTime = Math.max(eventTime, now);
        } else if (now - startTime - delayMs > SUSPENSION_GRACE_MS) {
          graceDeadline = now + SUSPENSION_GRACE_MS;
        } else if (now >= getDeadline()) {
          const limit =
            now < activityTime + idleTimeoutMs
              ? `No event received within eventTimeoutMs (${eventTimeoutMs})`
              : `No data received within idleTimeoutMs (${idleTimeoutMs})`;
          throw new StreamError('stalled', `${limit}. Retry, or raise the limit.`);
        }
      }),
    );
  });
  return {
    reset: () => void (activityTime = asyncScheduler.now()),
    resetEventTimeout: () => void (eventTime = activityTime),
    stalled$: check$.pipe(repeat(), ignoreElements()),
  };
}
