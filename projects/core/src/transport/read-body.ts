import { EMPTY, Observable, catchError, last, map, scan, takeUntil, takeWhile, timer } from 'rxjs';
import { toReadError } from './fetch-error';

const MAX_ERROR_BODY_LENGTH = 16_384;
const ERROR_BODY_TIMEOUT_MS = 3000;

/** Emits each chunk of the body, and cancels it on teardown. `from(body)` takes twice as long. */
export function readBytes(response: Response, onRead?: () => void): Observable<Uint8Array> {
  return new Observable((subscriber) => {
    const reader = response.body?.getReader();
    const readChunks = async (): Promise<void> => {
      while (reader && !subscriber.closed) {
        const { done, value } = await reader.read();
        if (done) break;
        onRead?.();
        subscriber.next(value);
      }
      subscriber.complete();
    };
    readChunks().catch((cause: unknown) => subscriber.error(toReadError(cause)));
    // A body that has already errored also rejects `cancel()`.
    return () => void reader?.cancel().catch(() => undefined);
  });
}

/** Emits the beginning of an error response's body as text, limited in length and read time. */
export function readBodyStart(response: Response): Observable<string> {
  const decoder = new TextDecoder();
  return readBytes(response).pipe(
    catchError(() => EMPTY),
    takeUntil(timer(ERROR_BODY_TIMEOUT_MS)),
    scan((text, bytes) => text + decoder.decode(bytes, { stream: true }), ''),
    takeWhile((text) => text.length < MAX_ERROR_BODY_LENGTH, true),
    last(null, ''),
    map((text) => text.slice(0, MAX_ERROR_BODY_LENGTH)),
  );
}
