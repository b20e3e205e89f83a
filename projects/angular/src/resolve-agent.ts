import { HttpClient } from '@angular/common/http';
import { InjectionToken, type Injector } from '@angular/core';
import type { Agent } from 'turnstream';
import { TURNSTREAM_CONFIG } from './config';
import { createHttpClientFetch } from './http/http-client-fetch';

/** Caches one copy of each agent per `HttpClient`, so that its conversations can be shared. */
const copiesByClient = new WeakMap<HttpClient, WeakMap<Agent, Agent>>();

/**
 * Resolves `ref` to an agent that uses the injector's `HttpClient`, unless it has its own `fetch`.
 *
 * @param ref - Default: the agent passed to `provideTurnstream`.
 */
export function resolveAgent<AgentType extends Agent>(
  injector: Injector,
  ref: AgentType | InjectionToken<AgentType> | undefined,
): AgentType {
  const agentRef = ref ?? (injector.get(TURNSTREAM_CONFIG).agent as typeof ref);
  if (!agentRef) {
    throw new Error(
      'Cannot open a conversation: the `agent` option is undefined and there is no default agent. Set `agent`, or pass an agent to provideTurnstream().',
    );
  }
  const agent = agentRef instanceof InjectionToken ? injector.get<AgentType>(agentRef) : agentRef;
  if (agent.connection.fetch) return agent;

  const client = injector.get(HttpClient);
  const copies = copiesByClient.get(client) ?? new WeakMap<Agent, Agent>();
  const copy = copies.get(agent) ?? agent.with({ fetch: createHttpClientFetch(injector) });
  copiesByClient.set(client, copies.set(agent, copy));
  return copy as AgentType;
}
