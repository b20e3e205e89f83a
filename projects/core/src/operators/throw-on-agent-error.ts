import { concatWith, defer, map, type MonoTypeOperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { getOutcomeError } from '../errors/outcome';
import { withPartial } from '../errors/stream-error';
import { flattenBatches } from '../transport/read-frames';
import { RecordingReducer } from './recording-reducer';

/**
 * Emits the source's events, but fails with a `StreamError` instead of emitting the agent's
 * failure, so that `catchError` and `retry` receive it.
 *
 * @example
 * agent.turn(messages).pipe(reconnect(), throwOnAgentError(agent), retry(2));
 */
export function throwOnAgentError<Event extends AgentEvent, Extra extends object>(
  agent: Agent<Event, Extra>,
): MonoTypeOperatorFunction<NoInfer<Event>> {
  return (source$) =>
    defer(() => {
      const turn = new RecordingReducer(agent);
      const throwIfFailed = (): void => {
        const outcome = turn.getTurnOutcome();
        if (outcome?.status !== 'failed') return;
        throw withPartial(getOutcomeError(outcome), turn.getReply());
      };
      // A response can recover from a failure with another run, so the failure waits for the end.
      const withheldEvents: Event[] = [];
      return source$.pipe(
        map((event) => {
          const previousOutcome = turn.outcome;
          const { hasHistory } = turn.recordEvent(event);
          const hasFailed = turn.outcome !== previousOutcome && turn.outcome?.status === 'failed';
          if (agent.definition.follow) {
            // A followed stream may never complete.
            if (hasFailed && !hasHistory) throwIfFailed();
            return [event];
          }
          withheldEvents.push(event);
          return hasFailed ? [] : withheldEvents.splice(0);
        }),
        flattenBatches(),
        concatWith(
          defer(() => {
            throwIfFailed();
            return withheldEvents;
          }),
        ),
      );
    });
}
