import type { ConversationState } from '../model/conversation-state';
import type { AgentDefinition, AgentEvent } from './agent';

/** Returns the state of an empty conversation with the agent. */
export function initialState<Extra extends object>({
  definition,
}: {
  readonly definition: Pick<
    AgentDefinition<AgentEvent, Extra>,
    'history' | 'extra' | 'capabilities'
  >;
}): ConversationState<Extra> {
  const { history, extra = {} as Extra, capabilities } = definition;
  return {
    id: null,
    capabilities: { files: false, answers: false, rewrite: history === 'client', ...capabilities },
    messages: [],
    hasOlder: false,
    requests: [],
    busy: false,
    turnRecords: [],
    connection: 'idle',
    error: null,
    extra,
  };
}
