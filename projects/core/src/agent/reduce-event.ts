import { toStreamError } from '../errors/stream-error';
import type { Draft } from '../state/draft';
import type { AgentDefinition, AgentEvent } from './agent';

/** Applies `event`. An exception in `reduce` indicates invalid server data: `protocol_error`. */
export function reduceEvent<Event extends AgentEvent, Extra extends object>(
  definition: Pick<AgentDefinition<Event, Extra>, 'reduce'>,
  event: Event,
  draft: Draft<Extra>,
): void {
  try {
    definition.reduce(event, draft);
  } catch (cause) {
    throw toStreamError(cause, 'protocol_error');
  }
}
