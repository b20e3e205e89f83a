import { defer, map, tap, type OperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { initialState } from '../agent/initial-state';
import { toStreamError } from '../errors/stream-error';
import type { ConversationState } from '../model/conversation-state';
import { toOutcome } from '../errors/outcome';
import { Reducer } from '../state/reducer';
import { emitPerBurst } from './emit-per-burst';
import { reduceStreamEvent, type StreamEvent } from './reduce-stream-event';

/**
 * Emits the conversation's state once per synchronous burst of events. The final state, in which no
 * message is streaming, is emitted before any error or completion.
 *
 * @param initial - Overrides some or all fields of the initial state.
 */
export function reduceToState<Event extends AgentEvent, Extra extends object>(
  agent: Agent<Event, Extra>,
  initial?: Partial<ConversationState<NoInfer<Extra>>>,
): OperatorFunction<StreamEvent<NoInfer<Event>>, ConversationState<Extra>> {
  const { definition } = agent;
  return (source$) =>
    defer(() => {
      const reducer = new Reducer<Extra>({
        ...initialState(agent),
        ...initial,
        connection: definition.follow ? 'connecting' : 'live',
        error: null,
      });
      return source$.pipe(
        map((event) => reduceStreamEvent(agent, event, reducer)),
        tap({
          error(thrown: unknown) {
            const outcome = toOutcome(toStreamError(thrown));
            reducer.settle(outcome);
            reducer.set({ connection: outcome.status === 'stopped' ? 'closed' : 'error' });
          },
          complete() {
            // An operator such as `takeUntil` ended the turn. With `follow`, it continues on the
            // server.
            if (reducer.reply && !definition.follow) reducer.settle({ status: 'stopped' });
            if (reducer.connection !== 'absent') reducer.set({ connection: 'closed' });
          },
        }),
        emitPerBurst(() => reducer.snapshot()),
      );
    });
}
