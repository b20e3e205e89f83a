import { EMPTY, catchError, concatWith, defer, map, tap, type Observable } from 'rxjs';
import type { AgentEvent } from '../../../agent/agent';
import { reduceEvent } from '../../../agent/reduce-event';
import { getOutcomeError } from '../../../errors/outcome';
import { toStreamError, type StreamError } from '../../../errors/stream-error';
import { Reducer } from '../../../state/reducer';
import { flattenBatches } from '../../../transport/read-frames';
import type { AnyAgent } from '../../store/engine-state';
import { hasToolProgress } from './rewind';
import type { AnyRunRequest } from '../middleware-chain';

/**
 * One subscription to a middleware's `next`. It reduces the events on its own, because the
 * middleware may delay or drop them before they reach the conversation.
 */
export class Attempt {
  isActive = true;
  error: StreamError | undefined;
  /** The events that report the agent's failure. They apply only if the middleware does not recover. */
  readonly failureEvents: AgentEvent[] = [];
  readonly #definition: AnyAgent['definition'];
  readonly #draft: Reducer<object>;

  constructor(
    definition: AnyAgent['definition'],
    readonly request: AnyRunRequest,
  ) {
    const messages = request.messages.map((message) =>
      message.undelivered ? { ...message, status: 'complete' as const } : message,
    );
    this.#definition = definition;
    this.#draft = new Reducer({ ...request.state, messages });
  }

  /** Why it has ended without the protocol's last event, if it has. */
  get failure(): StreamError | undefined {
    const { outcome } = this.#draft;
    if (this.isActive || outcome?.status === 'complete') return this.error;
    return this.error ?? getOutcomeError(outcome);
  }

  get mayHaveRunTool(): boolean {
    return hasToolProgress(this.#draft.messages, this.request.messages);
  }

  /** Mirrors `events$`, with the agent's failure as an error. */
  observe(events$: Observable<AgentEvent>): Observable<AgentEvent> {
    const draft = this.#draft;
    const { failureEvents } = this;
    const end = (): void => void (this.isActive = false);
    return events$.pipe(
      map((event) => {
        reduceEvent(this.#definition, event, draft);
        // A response may continue with another run after a failed one.
        if (draft.reply) draft.outcome = undefined;
        failureEvents.push(event);
        return draft.outcome?.status === 'failed' ? [] : failureEvents.splice(0);
      }),
      flattenBatches(),
      concatWith(
        defer(() => {
          if (draft.outcome?.status === 'failed') throw getOutcomeError(draft.outcome);
          return EMPTY;
        }),
      ),
      catchError((cause: unknown) => {
        throw (this.error = toStreamError(cause));
      }),
      // `finalize` would run after a `catchError` downstream has started the next attempt.
      tap({ error: end, complete: end, unsubscribe: end }),
    );
  }
}
