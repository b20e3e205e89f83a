import { map, startWith, switchMap, timer, type OperatorFunction } from 'rxjs';

/** Emits each value, then `undefined` after `delayMs` unless another value arrives first. */
export function clearAfter<T>(delayMs: number): OperatorFunction<T, T | undefined> {
  return switchMap((value) =>
    timer(delayMs).pipe(
      map(() => undefined),
      startWith(value),
    ),
  );
}
