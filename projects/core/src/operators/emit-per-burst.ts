import { Observable, type OperatorFunction } from 'rxjs';

/**
 * Emits the result of `getState` after each synchronous burst of values and before the source
 * terminates, unless it is unchanged. `auditTime(0, asapScheduler)` costs more than parsing a
 * token.
 *
 * @param isUrgent - Selects the values that flush immediately, before their burst ends.
 */
export function emitPerBurst<T, State>(
  getState: () => State,
  isUrgent?: (value: T) => boolean,
): OperatorFunction<T, State> {
  return (source$) =>
    new Observable((subscriber) => {
      const microtask = Promise.resolve();
      let isScheduled = false;
      let lastState: State | undefined;
      const flush = (): void => {
        if (subscriber.closed) return;
        const state = getState();
        if (state !== lastState) subscriber.next((lastState = state));
      };
      const endBurst = (): void => {
        isScheduled = false;
        flush();
      };
      return source$.subscribe({
        next(value) {
          if (isUrgent?.(value)) flush();
          else if (!isScheduled) {
            isScheduled = true;
            void microtask.then(endBurst);
          }
        },
        error(error: unknown) {
          flush();
          subscriber.error(error);
        },
        complete() {
          flush();
          subscriber.complete();
        },
      });
    });
}
