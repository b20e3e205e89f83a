import { catchError, defer, tap, type Observable } from 'rxjs';
import {
  createInterruptedError,
  isTransient,
  toStreamError,
  type StreamError,
} from '../errors/stream-error';
import { isRefusal } from '../transport/delivery-log';
import type { Http } from '../transport/http';
import { isReadRetryable } from '../transport/retry-rules';

const MAX_RESUME_ATTEMPTS = 10;
/** Few, so that a send without a network fails promptly. */
const MAX_SEARCH_ATTEMPTS = 3;

/** Work that outlives its connection on the server, and whose request must not be repeated. */
export interface ResumableRun<Event> {
  /** The first attempt. It is subscribed to once. */
  readonly start$: Observable<Event>;
  /** Each later attempt, once `isAccepted()`. */
  readonly resume$: Observable<Event>;
  /** Finds the work after a lost response, and resumes it. Without it, a lost response is an error. */
  readonly search$?: Observable<Event>;
  /** Whether the server's id of the work is known. */
  isAccepted(): boolean;
  /** Returns a value that changes with each new event. */
  getProgress(): unknown;
}

/** Emits the events of `start$`, and those of `resume$` after a disconnect or a lost response. */
export function sendAndResume<Event>(http: Http, run: ResumableRun<Event>): Observable<Event> {
  return defer(() => {
    let startError: StreamError | undefined;
    const start$ = run.start$.pipe(
      tap({ error: (cause: unknown) => (startError = toStreamError(cause)) }),
    );
    const nextAttempt$ = defer(() => (!run.isAccepted() && run.search$) || run.resume$);
    return defer(() => (startError ? nextAttempt$ : start$)).pipe(
      http.retry({
        attempts: () => (run.isAccepted() ? MAX_RESUME_ATTEMPTS : MAX_SEARCH_ATTEMPTS),
        progress: () => run.getProgress(),
        allows: (error, sameCodeCount) =>
          run.isAccepted()
            ? isReadRetryable(error, sameCodeCount)
            : !!run.search$ &&
              (error.status
                ? !isRefusal(error.status, error.retryAfterMs !== undefined)
                : isTransient(error)),
      }),
      catchError((cause: unknown) => {
        if (!run.isAccepted()) throw startError ?? cause;
        const { code, status } = toStreamError(cause);
        // If resuming fails to connect, the outcome for the caller is still a truncated reply.
        throw status || code === 'network_error' ? createInterruptedError(cause) : cause;
      }),
    );
  });
}
