import {
  catchError,
  concatWith,
  defer,
  finalize,
  map,
  mergeAll,
  takeWhile,
  throwError,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import {
  StreamError,
  isObject,
  isStreamError,
  isString,
  toStreamError,
  type ErrorCode,
} from 'turnstream';
import { getOutcomeError } from 'turnstream/internal';
import { isTerminalEvent, type RuntimeEvent } from './events';
import { readEvent } from './decode';

/** A turn's events as returned by an SDK. */
export type RuntimeStream = AsyncIterable<unknown> | PromiseLike<AsyncIterable<unknown>>;

/**
 * Converts an SDK's stream to a cold Observable of validated events. It completes after the turn's
 * last event, and fails with `stream_interrupted` without one. Teardown aborts the signal.
 * An SDK's error becomes a `StreamError`, and keeps the codes `aborted` and `stream_interrupted`.
 *
 * @example
 * fromRuntimeStream((signal) => sdk.streamMessage({ conversationRef, content, signal }));
 */
export function fromRuntimeStream(
  open: (signal: AbortSignal) => RuntimeStream,
): Observable<RuntimeEvent> {
  return defer(() => {
    const controller = new AbortController();
    return defer(async () => open(controller.signal)).pipe(
      mergeAll(),
      mapSdkError('stream_interrupted'),
      map(readEvent),
      concatWith(throwError(() => getOutcomeError(undefined))),
      takeWhile((event) => !isTerminalEvent(event), true),
      finalize(() => controller.abort()),
    );
  });
}

/** Maps an SDK error to a `StreamError`. The SDK's two documented codes are also `ErrorCode`s. */
export function mapSdkError<T>(fallbackCode: ErrorCode): MonoTypeOperatorFunction<T> {
  return catchError((cause: unknown) => {
    const { code, retryable } = isObject(cause) ? cause : ({} as Record<string, unknown>);
    if (isStreamError(cause) || !isString(code)) throw toStreamError(cause, fallbackCode);
    throw new StreamError(
      code === 'aborted' || code === 'stream_interrupted' ? code : 'agent_error',
      toStreamError(cause).message,
      { cause, serverCode: code, ...(typeof retryable === 'boolean' && { retryable }) },
    );
  });
}
