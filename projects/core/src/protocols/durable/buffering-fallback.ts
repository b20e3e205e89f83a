import {
  BehaviorSubject,
  EMPTY,
  catchError,
  concatWith,
  defer,
  switchMap,
  takeUntil,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import { sseFormat, toStreamError, type Format } from 'turnstream';

/** How long the rest of a server's write may take before the stream counts as buffered. */
const BUFFERING_TIMEOUT_MS = 2000;

/**
 * Switches to `fallback$` when a proxy withholds bytes of an event stream. A server sends a control
 * frame on connecting and after its data, so a stream that pauses anywhere else is buffered. The
 * first frame alone proves nothing, because a proxy forwards its buffer whenever that is full.
 */
export function withBufferingFallback<T>(
  readStream: (format: Format) => Observable<T>,
  fallback$: Observable<T>,
): Observable<T> {
  const isIncomplete$ = new BehaviorSubject(true);
  let isBuffered = false;
  const buffered$ = isIncomplete$.pipe(
    switchMap((isIncomplete) => (isIncomplete ? timer(BUFFERING_TIMEOUT_MS) : EMPTY)),
    tap(() => (isBuffered = true)),
  );
  return readStream(createObservedFormat((isIncomplete) => isIncomplete$.next(isIncomplete))).pipe(
    takeUntil(buffered$),
    catchError((error: unknown) => {
      // The proxy withholds the headers too, so the app's own timeout may expire first.
      isBuffered = toStreamError(error).code === 'timeout';
      if (isBuffered) return EMPTY;
      throw error;
    }),
    concatWith(defer(() => (isBuffered ? fallback$ : EMPTY))),
  );
}

/** Returns SSE that reports after each read whether the server has yet to finish its write. */
function createObservedFormat(onRead: (isIncomplete: boolean) => void): Format {
  return {
    ...sseFormat,
    createFramer(emit, maxSize) {
      let isControlDue = true;
      let tail = '';
      const framer = sseFormat.createFramer((frame) => {
        if (frame.event === 'data') isControlDue = true;
        else if (frame.event === 'control') isControlDue = false;
        emit(frame);
      }, maxSize);
      return {
        end: () => framer.end(),
        feed(text) {
          framer.feed(text);
          tail = (tail + text.slice(-3)).slice(-3);
          onRead(isControlDue || !/\n\r?\n$/.test(tail));
        },
      };
    },
  };
}
