import { concatWith, defer, ignoreElements, map, of, type OperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import type { Reply } from '../model/reply';
import { TurnReducer } from './turn-reducer';
import type { StreamEvent } from './reduce-stream-event';

/**
 * Emits one {@link Reply} when the turn succeeds, then completes. Otherwise it fails with a
 * `StreamError` whose `partial` is the reply received so far.
 */
export function collect<Event extends AgentEvent, Extra extends object>(
  agent: Agent<Event, Extra>,
): OperatorFunction<StreamEvent<NoInfer<Event>>, Reply<Extra>> {
  return (source$) =>
    defer(() => {
      const turn = new TurnReducer(agent);
      return source$.pipe(
        map((event) => turn.applyEvent(event)),
        ignoreElements(),
        turn.requireCompletion(),
        concatWith(defer(() => of(turn.getReply()))),
      );
    });
}
