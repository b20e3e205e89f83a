import { EMPTY, catchError, concatWith, defer, type MonoTypeOperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { initialState } from '../agent/initial-state';
import { getOutcomeError, toOutcome, type Outcome } from '../errors/outcome';
import { toStreamError, withPartial } from '../errors/stream-error';
import type { Message } from '../model/message';
import { toReply, type Reply } from '../model/reply';
import { Reducer } from '../state/reducer';
import { reduceStreamEvent, type StreamEvent } from './reduce-stream-event';

/** Reduces the events of one turn, outside a conversation. */
export class TurnReducer<Event extends AgentEvent, Extra extends object> extends Reducer<Extra> {
  /** A followed conversation's history precedes the send, so its reply may be another turn's. */
  #isHistoryLast = false;

  constructor(protected readonly agent: Agent<Event, Extra>) {
    super(initialState(agent));
  }

  applyEvent(event: StreamEvent<Event>): void {
    this.#isHistoryLast = false;
    reduceStreamEvent(this.agent, event, this);
  }

  override reset(messages: readonly Message[]): void {
    this.#isHistoryLast = !!this.agent.definition.follow;
    super.reset(messages);
  }

  getTurnOutcome(): Outcome | undefined {
    const { follow } = this.agent.definition;
    return follow ? follow.outcomeOf(this) : this.outcome;
  }

  getReplyMessages(): readonly Message[] {
    return this.agent.definition.follow?.replyOf(this) ?? this.replyTo();
  }

  getReply(): Reply<Extra> {
    return toReply(this.getReplyMessages(), this);
  }

  /** Fails unless the turn is complete when the source is. Every error gets the `partial` reply. */
  requireCompletion<T>(): MonoTypeOperatorFunction<T> {
    return (source$) =>
      source$.pipe(
        concatWith(
          defer(() => {
            this.#isHistoryLast = false;
            const outcome = this.getTurnOutcome();
            if (outcome?.status !== 'complete') throw getOutcomeError(outcome);
            return EMPTY;
          }),
        ),
        catchError((thrown: unknown) => {
          const error = toStreamError(thrown);
          this.settle(toOutcome(error));
          throw withPartial(error, this.#isHistoryLast ? toReply([], this) : this.getReply());
        }),
      );
  }
}
