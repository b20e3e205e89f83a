import {
  catchError,
  concatMap,
  defer,
  filter,
  of,
  throwError,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import { isStreamError, sseFormat, type Http, type HttpRequest } from 'turnstream';
import {
  createId,
  createInterruptedError,
  sendAndResume,
  toServerError,
} from 'turnstream/internal';
import { getRun, getState, listRuns } from './calls';
import { RunDecoder } from './decode';
import type { LangGraphEvent } from './events';
import { getInterrupts, isRunActive, type LangGraphThreadState } from './wire';

/** The body of a request that creates a run. */
export type RunBody = Readonly<Record<string, unknown>> & { readonly metadata?: object };

/**
 * Creates a run once, and emits its events. The server does not de-duplicate runs, so after a lost
 * response this one is found by its `metadata`.
 */
export function createRun(http: Http, threadId: string, body: RunBody): Observable<LangGraphEvent> {
  return defer(() => {
    const decoder = new RunDecoder();
    const requestId = createId();
    const start$ = readStream(http, decoder, {
      path: ['threads', threadId, 'runs', 'stream'],
      body: { ...body, metadata: { ...body.metadata, request_id: requestId } },
    });
    const search$ = listRuns(http.once, threadId).pipe(
      concatMap((runs) => {
        decoder.runId = runs.find(({ metadata }) => metadata?.['request_id'] === requestId)?.run_id;
        return decoder.runId
          ? rejoinRun(http.once, threadId, decoder)
          : throwError(createInterruptedError);
      }),
    );
    return resumeAfterErrors(http, threadId, decoder, {
      start$: start$.pipe(endAfterClose(http, threadId, decoder)),
      search$,
    });
  });
}

/** Emits the events of an existing run, from its start. */
export function joinRun(http: Http, threadId: string, runId: string): Observable<LangGraphEvent> {
  return defer(() => {
    const decoder = new RunDecoder();
    decoder.runId = runId;
    return resumeAfterErrors(http, threadId, decoder, {
      start$: rejoinRun(http.once, threadId, decoder),
    });
  });
}

/** Returns the `values` and the last event of a run with `status`, given the state after it. */
export function createFinalEvents(state: LangGraphThreadState, status: string): LangGraphEvent[] {
  const failure = status === 'error' && state.tasks?.find(({ error }) => error)?.error;
  return [
    { type: 'values', values: state.values ?? {} },
    failure
      ? { type: 'error', error: toServerError(failure) }
      : { type: 'end', status, interrupts: getInterrupts(state) },
  ];
}

function resumeAfterErrors(
  http: Http,
  threadId: string,
  decoder: RunDecoder,
  attempts: { start$: Observable<LangGraphEvent>; search$?: Observable<LangGraphEvent> },
): Observable<LangGraphEvent> {
  return sendAndResume(http, {
    ...attempts,
    resume$: defer(() => rejoinRun(http.once, threadId, decoder)),
    isAccepted: () => !!decoder.runId,
    getProgress: () => decoder.lastEventId,
  });
}

function rejoinRun(http: Http, threadId: string, decoder: RunDecoder): Observable<LangGraphEvent> {
  let hasValues = false;
  return readStream(http, decoder, {
    path: ['threads', threadId, 'runs', decoder.runId ?? '', 'stream'],
    headers: { 'last-event-id': decoder.lastEventId },
  }).pipe(
    // A run's events expire, and then the server sends only `end`.
    concatMap((event) => {
      hasValues ||= event.type === 'values';
      return event.type === 'end' && !hasValues
        ? readFinalEvents(http, threadId, event.status)
        : of(event);
    }),
    endAfterClose(http, threadId, decoder),
  );
}

/** Older servers send no `end`, so after a close only the run's status shows that it has ended. */
function endAfterClose(
  http: Http,
  threadId: string,
  decoder: RunDecoder,
): MonoTypeOperatorFunction<LangGraphEvent> {
  return catchError((error: unknown) => {
    const { runId } = decoder;
    if (!runId || !isStreamError(error) || error.code !== 'stream_interrupted') throw error;
    return getRun(http.once, threadId, runId).pipe(
      concatMap((run) =>
        isRunActive(run)
          ? throwError(() => error)
          : readFinalEvents(http.once, threadId, run.status),
      ),
    );
  });
}

function readFinalEvents(http: Http, threadId: string, status: string): Observable<LangGraphEvent> {
  return getState(http, threadId).pipe(
    concatMap((state) => createFinalEvents(state, status)),
    // The state lacks the partial reply of a run that failed or was cancelled.
    filter(({ type }) => type !== 'values' || status === 'success'),
  );
}

function readStream(
  http: Http,
  decoder: RunDecoder,
  request: HttpRequest,
): Observable<LangGraphEvent> {
  return http.stream<LangGraphEvent>({
    ...request,
    formats: [sseFormat],
    decode: (frame, emit) => decoder.decode(frame, emit),
    isLast: ({ type }) => type === 'end' || type === 'error',
  });
}
