import { createResumingStream } from '../transport/resuming-stream';
import type { RetryingConnection } from '../transport/retrying-http';
import type { Agent, AgentEvent } from './agent';
import { createAgent, type AgentConfig } from './create-agent';

/** Creates an agent that works with every operator, with `openConversation` and in Angular. */
export function defineAgent<
  Event extends AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
  Calls extends object = object,
>(
  config: AgentConfig<Event, Extra, Options, Native, Calls>,
): Agent<Event, Extra, Options, Native> & Calls {
  const connection: RetryingConnection = {
    endpoint: '',
    ...config.connection,
    createResumingStream,
  };
  return createAgent({ ...config, connection });
}
