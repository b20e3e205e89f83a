import {
  defer,
  interval,
  mergeAll,
  of,
  map,
  race,
  skip,
  take,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';

const STEP_MS = 250;
const STEP_COUNT = 20;

/**
 * Switches to the fallback if no first value has come within 5 s. The time is counted in steps, so
 * a frozen tab or a blocked thread does not time out before it has read a result that is waiting.
 */
export function timeoutFirst<T>(
  createFallback: () => Observable<never> = throwTimeoutError,
): MonoTypeOperatorFunction<T> {
  const timeout$ = interval(STEP_MS).pipe(
    skip(STEP_COUNT - 1),
    take(1),
    map(() => defer(createFallback)),
  );
  return (source$) => race(source$.pipe(map((value) => of(value))), timeout$).pipe(mergeAll());
}

function throwTimeoutError(): never {
  throw new Error(`IndexedDB gave no response within ${STEP_MS * STEP_COUNT} ms.`);
}
