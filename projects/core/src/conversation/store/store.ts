import { AsyncSubject, Subject, ignoreElements, startWith, takeWhile, type Observable } from 'rxjs';
import type { AgentEvent } from '../../agent/agent';
import type { StreamError } from '../../errors/stream-error';
import type { ConversationState } from '../../model/conversation-state';
import type { Reply } from '../../model/reply';
import type { TurnRecord } from '../../model/turn-record';
import { Broadcast } from '../../util/broadcast';
import type { Action, EventAction } from './actions';
import type { EngineState, TurnResult } from './engine-state';
import { reduce } from './reduce';

/** Receives one turn's events and its result. */
export interface TurnObserver {
  next(event: AgentEvent): void;
  complete(reply: Reply): void;
  error(error: StreamError): void;
}

/**
 * The only writer of a conversation's state. An action is reduced at once. Listeners and then
 * drivers are notified afterwards, never re-entrantly, so any of them may dispatch.
 */
export class Store {
  /** `true` for a change that is published at once, `false` for one that waits for its burst. */
  readonly changes$ = new Broadcast<boolean>();
  readonly events$ = new Broadcast<AgentEvent>();
  readonly results$ = new Subject<TurnResult>();
  /** For drivers. It omits the events that change nothing but the transcript. */
  readonly actions$ = new Subject<Action>();
  /** Emits once the conversation is closed and the server has been sent every stop. */
  readonly disposed$ = new AsyncSubject<true>();
  readonly turnObservers = new Map<string, TurnObserver>();
  /** A storage decorates it, so that an app without one does not bundle its actions. */
  reduce = reduce;
  readonly #queuedActions: Action[] = [];
  #isNotifying = false;
  #hasUrgentChange = false;
  /** Listeners know of a change that none has read yet, so another notification adds nothing. */
  #hasUnreadChange = false;

  constructor(readonly state: Readonly<EngineState>) {}

  getSnapshot(): ConversationState {
    this.#hasUnreadChange = false;
    return this.state.draft.snapshot();
  }

  dispatch(action: Action): void {
    const { state } = this;
    const { pendingTurns } = state.draft;
    const scope = this.reduce(state, action);
    if (scope === 'none') return;
    if (action.type === 'eventReceived') {
      this.#emitEvent(action, pendingTurns);
      if (scope === 'transcript') {
        if (this.#hasUnreadChange) return;
        this.#hasUnreadChange = true;
        return this.changes$.next(false);
      }
    }
    if (action.type === 'requestRestarted') {
      const { messages, extra } = state.draft;
      const event = { type: 'attempt-replaced', messages: [...messages], extra };
      this.#emitEvent({ event, source: 'turn', turnId: action.turnId }, pendingTurns);
    }
    this.#queuedActions.push(action);
    this.#hasUrgentChange = true;
    if (!this.#isNotifying) this.#notify();
  }

  /** Completes as soon as the predicate is true: at once, or after an action. */
  waitUntil(predicate: () => boolean): Observable<never> {
    return this.actions$.pipe(
      startWith(undefined),
      takeWhile(() => !predicate()),
      ignoreElements(),
    );
  }

  #emitEvent(
    { event, source, turnId }: Omit<EventAction, 'type'>,
    turns: readonly TurnRecord[],
  ): void {
    if (turnId !== undefined) this.turnObservers.get(turnId)?.next(event);
    else if (source === 'stream') {
      for (const { id, status, messageId } of turns) {
        // Until the server echoes a message, the events belong to earlier turns.
        if (status === 'running' && !this.state.draft.message(messageId)?.undelivered) {
          this.turnObservers.get(id)?.next(event);
        }
      }
    }
    this.events$.next(event);
  }

  #notify(): void {
    const { state } = this;
    const queuedActions = this.#queuedActions;
    this.#isNotifying = true;
    while (queuedActions.length) {
      if (this.#hasUrgentChange) {
        this.#hasUrgentChange = this.#hasUnreadChange = false;
        this.changes$.next(true);
        for (const result of state.results.splice(0)) {
          this.results$.next(result);
          const observer = this.turnObservers.get(result.turnId);
          if (result.error) observer?.error(result.error);
          else observer?.complete(result.reply);
          this.turnObservers.delete(result.turnId);
        }
      } else {
        this.actions$.next(queuedActions.shift() as Action);
      }
    }
    this.#isNotifying = false;
    if (state.phase !== 'closed') return;
    for (const subject of [this.changes$, this.events$, this.results$]) subject.complete();
    if (state.pendingStopCount) return;
    this.disposed$.next(true);
    this.disposed$.complete();
  }
}
