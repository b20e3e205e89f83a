import type { ConnectionOptions } from '../transport/connection-options';
import { createHttp } from '../transport/http';
import { abortOnSignal, createReconnectable } from '../transport/reconnectable';
import type { Agent, AgentDefinition, AgentEvent, Call } from './agent';

/** A protocol's definition, its connection options and its protocol-specific methods. */
export interface AgentConfig<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
  Calls extends object,
> extends AgentDefinition<Event, Extra, Options, Native> {
  /** Omit it for a source that does not use `http`, such as a WebSocket. */
  readonly connection?: ConnectionOptions;
  /** Creates additional methods of the agent, such as `turn`. */
  readonly calls?: (call: Call) => Calls;
}

/** `defineAgent` for a protocol that never passes `resume` to `http.stream`. */
export function createAgent<
  Event extends AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
  Calls extends object = object,
>(
  config: AgentConfig<Event, Extra, Options, Native, Calls>,
): Agent<Event, Extra, Options, Native> & Calls {
  const { connection = { endpoint: '' }, calls, ...definition } = config;
  const call: Call = (operation, options) =>
    createReconnectable(
      (httpFactory) => abortOnSignal(operation(httpFactory(connection)), options?.signal),
      createHttp,
    );
  const agent: Agent<Event, Extra, Options, Native> = {
    definition,
    connection,
    call,
    with: (options) => createAgent({ ...config, connection: { ...connection, ...options } }),
  };
  return Object.freeze(Object.assign(agent, calls?.(call)));
}
