import type { Agent, AgentEvent, AttemptReplacedEvent } from '../agent/agent';
import { reduceEvent } from '../agent/reduce-event';
import { toOutcome } from '../errors/outcome';
import { isStreamError, type StreamError } from '../errors/stream-error';
import type { Reducer } from '../state/reducer';

/** An event of an agent's stream, of a conversation's `events$` or of a `Turn`. */
export type StreamEvent<Event> =
  Event | AttemptReplacedEvent | { readonly type: 'error'; readonly error: StreamError };

/** Applies the events that a conversation adds, and passes any other to the protocol. */
export function reduceStreamEvent<Event extends AgentEvent, Extra extends object>(
  { definition }: Agent<Event, Extra>,
  event: StreamEvent<Event>,
  reducer: Reducer<Extra>,
): void {
  const { type, error } = event as AgentEvent & { error?: unknown };
  if (type === 'attempt-replaced') {
    const { messages, extra } = event as AttemptReplacedEvent;
    reducer.beginRun(messages, extra as Extra);
    return reducer.restart();
  }
  const previousOutcome = reducer.outcome;
  reduceEvent(definition, event as Event, reducer);
  const { outcome } = reducer;
  if (outcome !== previousOutcome && outcome?.status === 'complete' && !definition.follow) {
    // A turn has another run after its tool calls, and a replay of that run must keep this one.
    reducer.beginRun();
    reducer.outcome = outcome;
  }
  // A `Turn` reports any failure in this form, which most protocols ignore.
  if (type === 'error' && isStreamError(error)) reducer.settle(toOutcome(error));
}
