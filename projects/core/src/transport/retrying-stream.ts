import { defer, type Observable } from 'rxjs';
import type { Http } from './http';
import { flattenBatches, type Decode } from './read-frames';
import { readTurn, type StreamRequest } from './read-turn';
import { getRetryRule } from './retry-rules';

/** Emits a turn's events. It retries only until the first frame, which a retry would repeat. */
export function createRetryingStream<Event>(
  http: Http,
  request: StreamRequest<Event>,
): Observable<Event> {
  return defer(() => {
    const rule = getRetryRule(request);
    let hasFrame = false;
    const decode: Decode<Event> = (frame, emit) => {
      hasFrame = true;
      request.decode(frame, emit);
    };
    return http
      .request(request, (response) => readTurn(response, request, decode))
      .pipe(
        http.retry({ ...rule, allows: (...failure) => !hasFrame && rule.allows(...failure) }),
        flattenBatches(),
      );
  });
}
