import {
  EMPTY,
  asyncScheduler,
  catchError,
  concat,
  defer,
  of,
  repeat,
  takeWhile,
  throwError,
  timer,
  type Observable,
} from 'rxjs';
import {
  StreamError,
  jsonFormat,
  parseJson,
  sseFormat,
  toStreamError,
  type Http,
  type HttpRequest,
  type HttpResponse,
} from 'turnstream';
import { withBufferingFallback } from './buffering-fallback';
import type { DurableEvent } from './events';
import type { LogCursor } from './log-cursor';
import { readControl, type ControlFrame } from './decode';

/** Servers send a heartbeat every 15 s, and respond to an idle poll after 30 s. */
export const IDLE_TIMEOUT_MS = 40_000;
/** The minimum poll interval, for a server that responds immediately with no new data. */
const MIN_IDLE_POLL_MS = 1000;

/** The events of one read. */
export type EventBatch = readonly DurableEvent[];

/** How to follow a log. `false` reads up to its head and stops. */
export type LiveMode = 'sse' | 'long-poll' | false;

/** Which log to read, and how. */
export interface LogSource {
  readonly http: Http;
  readonly id: string;
  /** `auto`: SSE, or long-polling if a proxy buffers it. */
  readonly live: LiveMode | 'auto';
  /** How many of the newest messages to load. Default: all. */
  readonly limit?: number | undefined;
}

/** Reads from the cursor until the log is closed or the connection fails. */
export function readLog(source: LogSource, cursor: LogCursor): Observable<EventBatch> {
  return defer(() => {
    cursor.disconnect();
    if (source.live === 'sse') return readEventStream(source, cursor);
    if (source.live !== 'auto') return pollLog(source, cursor);
    return withBufferingFallback(
      (format) => readEventStream(source, cursor, format),
      pollOrReturnToEventStream(source, cursor),
    );
  });
}

/** Across origins, polling needs headers that a server which is only slow may not expose. */
function pollOrReturnToEventStream(source: LogSource, cursor: LogCursor): Observable<EventBatch> {
  return pollLog(source, cursor).pipe(
    catchError((pollError: unknown) => {
      if (toStreamError(pollError).code !== 'protocol_error') throw pollError;
      cursor.disconnect();
      return readEventStream(source, cursor).pipe(
        catchError((error: unknown) => {
          // Neither mode works, and the poll's error names the fix.
          throw toStreamError(error).code === 'stalled' && !cursor.isConnected ? pollError : error;
        }),
      );
    }),
  );
}

function readEventStream(
  source: LogSource,
  cursor: LogCursor,
  format = sseFormat,
): Observable<EventBatch> {
  const request = { ...createUpdatesRequest(source, cursor, 'sse'), formats: [format] };
  return source.http.request(request, (response) =>
    concat(
      response.events<DurableEvent>(({ event, data, unterminated }, emit) => {
        if (unterminated) return;
        if (event === 'data') cursor.processEntries(parseJson(data), emit);
        else if (event === 'control') cursor.processControl(readControl(parseJson(data)), emit);
      }),
      throwError(createDisconnectError),
    ).pipe(takeWhile(() => !cursor.isClosed, true)),
  );
}

function pollLog(source: LogSource, cursor: LogCursor): Observable<EventBatch> {
  let previousPoll: { offset: string; startTime: number } | undefined;
  const read$ = defer(() => {
    // The first read is not a long poll, so it confirms immediately that the server is reachable.
    const live = previousPoll && source.live ? 'long-poll' : undefined;
    previousPoll = { offset: cursor.offset, startTime: asyncScheduler.now() };
    const request = { ...createUpdatesRequest(source, cursor, live), formats: [jsonFormat] };
    return source.http.request(request, (response) => readPoll(response, cursor));
  });
  const getPollDelay = (pollCount: number): Observable<unknown> => {
    const hasAdvanced = cursor.offset !== previousPoll?.offset;
    if (cursor.isClosed || (!source.live && (cursor.isUpToDate || !hasAdvanced))) return EMPTY;
    const remainingMs = MIN_IDLE_POLL_MS - (asyncScheduler.now() - (previousPoll?.startTime ?? 0));
    return hasAdvanced || pollCount === 1 || remainingMs <= 0 ? of(0) : timer(remainingMs);
  };
  return read$.pipe(repeat({ delay: getPollDelay }));
}

function readPoll(response: HttpResponse, cursor: LogCursor): Observable<EventBatch> {
  if (response.status === 204) {
    const events: DurableEvent[] = [];
    cursor.processControl(readControlHeaders(response.headers), (event) => events.push(event));
    return of(events);
  }
  let hasBody = false;
  return concat(
    response.events<DurableEvent>(({ data }, emit) => {
      const entries = parseJson(data);
      const control = readControlHeaders(response.headers);
      hasBody = true;
      cursor.processEntries(entries, emit);
      cursor.processControl(control, emit);
    }),
    defer(() => (hasBody ? EMPTY : throwError(createDisconnectError))),
  );
}

function readControlHeaders(headers: Headers): ControlFrame {
  const streamNextOffset = headers.get('stream-next-offset');
  if (!streamNextOffset) {
    throw new StreamError(
      'protocol_error',
      "The Stream-Next-Offset header is missing or unreadable. For CORS, list it in Access-Control-Expose-Headers, or use live: 'sse' with no buffering proxy.",
    );
  }
  return {
    streamNextOffset,
    streamCursor: headers.get('stream-cursor'),
    streamClosed: headers.get('stream-closed') === 'true',
    upToDate: headers.get('stream-up-to-date') === 'true',
  };
}

function createUpdatesRequest(
  { id, limit }: LogSource,
  cursor: LogCursor,
  live?: string,
): HttpRequest {
  const { before } = cursor.start;
  const window = before ? { from: before, limit } : undefined;
  return {
    path: [id],
    query: { view: 'updates', offset: cursor.offset, live, cursor: cursor.cacheCursor, ...window },
    idleTimeoutMs: IDLE_TIMEOUT_MS,
  };
}

function createDisconnectError(): StreamError {
  return new StreamError('stream_interrupted', 'The connection to the conversation log closed.');
}
