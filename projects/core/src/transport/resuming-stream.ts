import { catchError, defer, type Observable } from 'rxjs';
import { createInterruptedError, toStreamError } from '../errors/stream-error';
import { toByteString } from '../util/base64';
import { EventCursor } from './event-cursor';
import type { ExchangeRequest } from './exchange';
import type { Http } from './http';
import { flattenBatches, type Decode } from './read-frames';
import { readTurn, type StreamRequest } from './read-turn';
import { isReadRetryable, getRetryRule } from './retry-rules';

const MAX_RESUME_ATTEMPTS = 10;

/** Emits each of a turn's events once, and sends `request.resume` after a disconnect. */
export function createResumingStream<Event>(
  http: Http,
  request: StreamRequest<Event>,
): Observable<Event> {
  return defer(() => {
    const { formats, resume, isWaiting, idleTimeoutMs } = request;
    const cursor = new EventCursor();
    const initialRule = getRetryRule(request);
    let isResuming = false;
    let isResumeEmpty = false;

    const decode: Decode<Event> = (frame, emit) => {
      // Its id may be truncated or missing, so a resumed stream could repeat it.
      if (frame.unterminated) {
        request.decode(
          frame,
          (event) => request.isLast(event) && cursor.isNew(frame) && emit(event),
        );
      } else if (cursor.isNew(frame)) request.decode(frame, emit);
    };

    const createNextRequest = (): ExchangeRequest => {
      if (cursor.lastId === undefined) return request;
      isResuming = true;
      cursor.resume();
      const headers = new Headers(resume?.headers as HeadersInit | undefined);
      // Header values are byte strings, and the SSE standard requires the id in UTF-8.
      headers.set('last-event-id', toByteString(new TextEncoder().encode(cursor.lastId)));
      return { formats, isWaiting, idleTimeoutMs, ...resume, headers };
    };

    /** If resuming fails to connect, the outcome for the caller is still a truncated reply. */
    const throwResumeError = (error: unknown): never => {
      throw isResuming && isConnectionFailure(error) ? createInterruptedError(error) : error;
    };

    return defer(() =>
      http.request(createNextRequest(), (response) => {
        isResumeEmpty = isResuming && response.status === 204;
        return readTurn(response, request, decode, !isResuming && request.mayBeEmpty);
      }),
    ).pipe(
      http.retry({
        attempts: () => (cursor.deliveredCount ? MAX_RESUME_ATTEMPTS : initialRule.attempts()),
        progress: () => cursor.deliveredCount,
        allows: (error, sameCodeCount, failureCount) =>
          cursor.deliveredCount
            ? !!cursor.lastId && !isResumeEmpty && isReadRetryable(error, sameCodeCount)
            : initialRule.allows(error, sameCodeCount, failureCount),
      }),
      catchError(throwResumeError),
      flattenBatches(),
    );
  });
}

function isConnectionFailure(error: unknown): boolean {
  const { code, status } = toStreamError(error);
  return code === 'network_error' || !!status;
}
