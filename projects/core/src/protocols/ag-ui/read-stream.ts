import { BehaviorSubject, EMPTY, Observable, switchMap, timer } from 'rxjs';
import {
  sseFormat,
  toStreamError,
  type Decode,
  type Http,
  type HttpRequest,
  type UnknownEvent,
} from 'turnstream';
import { readEventFrame } from 'turnstream/internal';
import { readEvent } from './decode';
import type { AgUiEvent } from './events';
import { createShorthandExpander } from './expand-shorthand';
import type { AgUiWireEvent, RunAgentInput } from './wire';

/** The timeout for another `RUN_STARTED` when a response stays open after a run has ended. */
const NEXT_RUN_TIMEOUT_MS = 2000;
/** Marks the end of the response, for which the protocol has no event. It is never emitted. */
const CLOSE_SENTINEL: UnknownEvent = { type: 'unknown', raw: null };

/** Options of {@link readRun}. */
export interface ReadRunOptions {
  readonly body: RunAgentInput;
  /** The request that resumes the run after a disconnect. */
  readonly resume: HttpRequest | undefined;
  /** Events to emit immediately before the server's first event. */
  readonly initialEvents: readonly AgUiEvent[];
}

/** Reads the complete response. It can contain several runs, and must not end during one. */
export function readRun(
  http: Http,
  { body, resume, initialEvents }: ReadRunOptions,
): Observable<AgUiEvent> {
  const frontendTools = body.tools.map(({ name }) => name);
  // A single Observable avoids the per-token overhead of an operator chain.
  return new Observable((subscriber) => {
    const isRunFinished$ = new BehaviorSubject(false);
    const pendingEvents = [...initialEvents];
    const expandShorthand = createShorthandExpander((event) => subscriber.next(event));

    // Another run can follow `RUN_FINISHED` or `RUN_ERROR` until the body ends.
    let isBodyEnded = false;
    let isRunFailed = false;
    const decode: Decode<AgUiWireEvent | UnknownEvent> = (frame, emit) => {
      isBodyEnded = !!frame.unterminated;
      // `[DONE]` is not part of AG-UI, but servers derived from OpenAI's format send it.
      if (frame.data !== '[DONE]') emit(readEventFrame(frame, readEvent));
    };
    const isLastEvent = (event: AgUiWireEvent | UnknownEvent): boolean =>
      event === CLOSE_SENTINEL ||
      (isBodyEnded && (event.type === 'RUN_FINISHED' || event.type === 'RUN_ERROR'));

    const emitEvent = (event: AgUiWireEvent | UnknownEvent): void => {
      if (pendingEvents.length) pendingEvents.splice(0).forEach(expandShorthand);
      const isStartEvent = event.type === 'RUN_STARTED';
      // Some servers send `RUN_FINISHED` after `RUN_ERROR`, which must not make the run a success.
      if (isRunFailed && !isStartEvent) return;
      const isFinishEvent = event.type === 'RUN_FINISHED';
      const followsError = isRunFailed;
      isRunFailed = event.type === 'RUN_ERROR';
      if (isStartEvent || isFinishEvent || isRunFailed) isRunFinished$.next(!isStartEvent);
      if (isStartEvent && followsError) return expandShorthand({ ...event, followsError });
      expandShorthand(isFinishEvent && frontendTools.length ? { ...event, frontendTools } : event);
    };
    const handleError = (error: unknown): void => {
      const { code } = toStreamError(error);
      const isDisconnect = code === 'stream_interrupted' || code === 'stalled';
      if (isRunFailed || (isDisconnect && isRunFinished$.value)) subscriber.complete();
      else subscriber.error(error);
    };

    const nextRunTimeout$ = isRunFinished$.pipe(
      switchMap((isFinished) => (isFinished ? timer(NEXT_RUN_TIMEOUT_MS) : EMPTY)),
    );
    subscriber.add(nextRunTimeout$.subscribe(() => subscriber.complete()));
    return http
      .stream<AgUiWireEvent | UnknownEvent>({
        body,
        resume,
        formats: [sseFormat],
        decode,
        isLast: isLastEvent,
        onClose: () => (isRunFinished$.value ? CLOSE_SENTINEL : undefined),
      })
      .subscribe({
        next(event) {
          try {
            if (event !== CLOSE_SENTINEL) emitEvent(event);
          } catch (error) {
            handleError(error);
          }
        },
        error: handleError,
        complete: () => subscriber.complete(),
      });
  });
}
