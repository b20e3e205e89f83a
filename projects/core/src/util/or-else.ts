import { EMPTY, concat, defer, tap, type ObservableInput, type OperatorFunction } from 'rxjs';

/** Switches to `fallback` if the source completes empty, such as when no turn is running. */
export function orElse<T, Fallback>(
  fallback: ObservableInput<Fallback>,
): OperatorFunction<T, T | Fallback> {
  return (source$) =>
    defer(() => {
      let continuation = fallback;
      return concat(
        source$.pipe(tap(() => (continuation = EMPTY))),
        defer(() => continuation),
      );
    });
}
