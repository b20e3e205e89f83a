import { catchError, defer, of, type Observable } from 'rxjs';
import { sseFormat, toStreamError, type Http, type HttpRequest } from 'turnstream';
import { DONE_EVENT, isLastEvent, decodeEvent } from './decode';
import type { AiSdkEvent } from './events';

/**
 * Reads one response up to `[DONE]`, because data parts and merged streams can follow `finish`.
 * Custom servers can omit `[DONE]`, so a disconnect after `finish` counts as normal completion.
 */
export function readStream(
  http: Http,
  request: HttpRequest & { readonly mayBeEmpty?: boolean },
): Observable<AiSdkEvent> {
  return defer(() => {
    let isFinished = false;
    return http
      .stream<AiSdkEvent>({
        ...request,
        formats: [sseFormat],
        decode(frame, emit) {
          const event = decodeEvent(frame);
          isFinished = event.type === 'finish' || (isFinished && isTrailingEvent(event));
          emit(event);
        },
        isLast: isLastEvent,
      })
      .pipe(
        catchError((error: unknown) => {
          const { code } = toStreamError(error);
          if (isFinished && (code === 'stream_interrupted' || code === 'stalled')) {
            return of(DONE_EVENT);
          }
          throw error;
        }),
      );
  });
}

/** Whether the event can trail `finish`. Any other event means that the stream continues. */
export function isTrailingEvent({ type }: AiSdkEvent): boolean {
  return /^(data-|message-|unknown)/.test(type);
}
