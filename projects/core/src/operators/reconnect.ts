import { throwError, type MonoTypeOperatorFunction } from 'rxjs';
import { StreamError } from '../errors/stream-error';
import { retryWithBackoff, type BackoffOptions } from '../transport/backoff';
import { getStreamFactory, createReconnectable } from '../transport/reconnectable';
import { isReadRetryable } from '../transport/retry-rules';
import { createRetryingHttp } from '../transport/retrying-http';

/** Options of {@link reconnect}. */
export interface ReconnectOptions extends BackoffOptions {
  /** Resubscribes to any Observable. The caller must ensure that this duplicates nothing. */
  readonly resubscribe?: boolean;
}

/**
 * Resumes an agent's stream after a disconnect, with exponential backoff and jitter. Reads resume
 * from their cursor. A POST is retried only if that cannot start a second turn.
 *
 * It must be first in the pipe, because only the agent's stream has the cursor. In any other
 * position it fails immediately with `invalid_request`, and no request is sent.
 *
 * @example
 * agent.turn(messages).pipe(reconnect(), collect(agent));
 */
export function reconnect<T>(options: ReconnectOptions = {}): MonoTypeOperatorFunction<T> {
  return (source$) => {
    const createStream = getStreamFactory(source$);
    if (createStream) {
      return createReconnectable(createStream, (connection) =>
        createRetryingHttp(connection, options),
      );
    }
    if (options.resubscribe) {
      // Values may be replayed, so only a connection's duration shows that it was healthy.
      const rule = { attempts: () => Infinity, allows: isReadRetryable, progress: () => 0 };
      return source$.pipe(retryWithBackoff(options, rule));
    }
    return throwError(
      () =>
        new StreamError(
          'invalid_request',
          "reconnect() must be first in the pipe of an agent's call. For other Observables, pass { resubscribe: true }.",
        ),
    );
  };
}
