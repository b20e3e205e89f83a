import { defer, fromEvent, map, takeUntil, throwError, type Observable } from 'rxjs';
import { createAbortedError } from '../errors/stream-error';
import type { ConnectionOptions } from './connection-options';
import type { Http } from './http';

/** A registered symbol, so that the ESM and CJS builds recognise each other's streams. */
const STREAM_FACTORY = /* @__PURE__ */ Symbol.for('turnstream.open');

type HttpFactory = (connection: ConnectionOptions) => Http;
type StreamFactory<T> = (httpFactory: HttpFactory) => Observable<T>;

/**
 * Creates a stream that `reconnect` can recreate with a retrying `Http`. Operators return new
 * Observables without `STREAM_FACTORY`, so `reconnect` can detect that it is not first in the pipe.
 */
export function createReconnectable<T>(
  createStream: StreamFactory<T>,
  httpFactory: HttpFactory,
): Observable<T> {
  return Object.assign(
    defer(() => createStream(httpFactory)),
    { [STREAM_FACTORY]: createStream },
  );
}

export function getStreamFactory<T>(source$: Observable<T>): StreamFactory<T> | undefined {
  return (source$ as { [STREAM_FACTORY]?: StreamFactory<T> })[STREAM_FACTORY];
}

/** Fails with `aborted` when `signal` aborts. Does not subscribe if it is already aborted. */
export function abortOnSignal<T>(
  source$: Observable<T>,
  signal: AbortSignal | undefined,
): Observable<T> {
  if (!signal) return source$;
  if (signal.aborted) return throwError(() => createAbortedError(signal.reason));
  const aborted$ = fromEvent(signal, 'abort').pipe(
    map(() => {
      throw createAbortedError(signal.reason);
    }),
  );
  return source$.pipe(takeUntil(aborted$));
}
