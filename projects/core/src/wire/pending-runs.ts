import {
  EMPTY,
  catchError,
  defer,
  filter,
  finalize,
  from,
  map,
  mergeMap,
  share,
  startWith,
  take,
  throwError,
  timeout,
  type Observable,
} from 'rxjs';
import { StreamError, toStreamError } from '../errors/stream-error';
import type { ConversationState } from '../model/conversation-state';
import type { Http } from '../transport/http';
import { createRetryingStream } from '../transport/retrying-stream';

/** The conversation's next turn waits for a stop. */
const ID_TIMEOUT_MS = 10_000;

interface PendingRun {
  readonly turnId: string | undefined;
  readonly id$: Observable<string>;
}

/**
 * The open requests of one agent whose runs can be cancelled only by an id in the response. A stop
 * takes such a request over from its turn, and reads it until that id arrives.
 */
export class PendingRuns {
  readonly #runs = new Set<PendingRun>();

  /**
   * Returns a copy of `http` whose streams `waitForId` can take over. It takes only the current
   * attempt, so nothing is retried after a stop.
   *
   * @param getId - Returns the run's id, once it has been decoded.
   */
  track(http: Http, state: ConversationState, getId: () => string | undefined): Http {
    const request: Http['request'] = (exchangeRequest, read) =>
      defer(() => {
        const response$ = http.request(exchangeRequest, read).pipe(
          finalize(() => this.#runs.delete(run)),
          share({
            // A stop ends the turn and then calls the agent's `stop`, both synchronously.
            resetOnRefCountZero: () => Promise.resolve(),
            resetOnError: false,
            resetOnComplete: false,
          }),
        );
        const run: PendingRun = {
          turnId: getRunningTurnId(state),
          id$: response$.pipe(
            startWith(undefined),
            map(getId),
            filter((id) => id !== undefined),
            take(1),
          ),
        };
        this.#runs.add(run);
        return response$;
      });
    return {
      ...http,
      stream: (streamRequest) => createRetryingStream({ ...http, request }, streamRequest),
    };
  }

  /** Emits the id of each run that the running turn has an open request for. Call it in `stop`. */
  waitForId(state: ConversationState): Observable<string> {
    const turnId = getRunningTurnId(state);
    return from([...this.#runs].filter((run) => turnId && run.turnId === turnId)).pipe(
      mergeMap(({ id$ }) => id$),
      catchError((error: unknown) => {
        // A request that the server has refused started no run.
        const { status, code } = toStreamError(error);
        if (status || code === 'agent_error') return EMPTY;
        throw error;
      }),
      timeout({ first: ID_TIMEOUT_MS, with: () => throwError(createIdTimeoutError) }),
    );
  }
}

function getRunningTurnId({ turnRecords }: ConversationState): string | undefined {
  return turnRecords.find(({ status }) => status === 'running')?.id;
}

function createIdTimeoutError(): StreamError {
  return new StreamError(
    'timeout',
    `stop(): the server sent no id to cancel within ${ID_TIMEOUT_MS} ms, so the run may continue.`,
  );
}
