import { EMPTY, catchError, concatMap, defer, throwIfEmpty, type Observable } from 'rxjs';
import { sseFormat, toStreamError, type Http, type HttpRequest } from 'turnstream';
import { sendAndResume } from 'turnstream/internal';
import { isEndEvent, type ResponseDecoder } from './decode';
import type { ResponsesEvent } from './events';

/** Emits the events of one connection. */
export function readStream(
  http: Http,
  request: HttpRequest,
  decoder: ResponseDecoder,
): Observable<ResponsesEvent> {
  return http.stream<ResponsesEvent>({
    ...request,
    formats: [sseFormat],
    decode: (frame, emit) => decoder.decode(frame, emit),
    isLast: (event) => event.type === 'error' || isEndEvent(event),
  });
}

/**
 * Emits each event of a background response once, resuming after a disconnect.
 *
 * @param create$ - The request that creates the response. Without it, `decoder` must have the id.
 */
export function readBackgroundStream(
  http: Http,
  decoder: ResponseDecoder,
  create$?: Observable<ResponsesEvent>,
): Observable<ResponsesEvent> {
  const resume$ = defer(() => resumeStream(http.once, decoder.responseId ?? '', decoder));
  return sendAndResume(http, {
    start$: create$ ?? resume$,
    resume$,
    isAccepted: () => !!decoder.responseId,
    getProgress: () => decoder.cursor,
  });
}

function resumeStream(
  http: Http,
  responseId: string,
  decoder: ResponseDecoder,
): Observable<ResponsesEvent> {
  const path = [responseId];
  decoder.resume();
  return readStream(
    http,
    { path, query: { stream: 'true', starting_after: decoder.cursor } },
    decoder,
  ).pipe(
    catchError((error: unknown) => {
      const { code } = toStreamError(error);
      if (code !== 'stream_interrupted' && code !== 'invalid_request') throw error;
      // A cancelled response has no last event, and events expire before the response does.
      return http.json({ path }).pipe(
        catchError(() => EMPTY),
        concatMap((response) => decoder.decodeResource(response)),
        throwIfEmpty(() => error),
      );
    }),
  );
}
