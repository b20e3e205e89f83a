import { Service, signal } from '@angular/core';
import type { Agent } from 'turnstream';
import { IDLE_TIMEOUT_MS } from '../shared/network';
import type { Protocol } from './protocols';

/** Caches one agent per protocol and endpoint, because conversations are pooled by agent instance. */
@Service()
export class AgentRegistry {
  readonly #agents = new Map<string, Agent>();
  /** In memory only, and keyed by endpoint, so a link to another endpoint cannot obtain a token. */
  readonly #tokens = signal<ReadonlyMap<string, string>>(new Map());

  /** @param endpoint - Default: the scripted agent. */
  getAgent(protocol: Protocol, endpoint: string | undefined, setting: string | undefined): Agent {
    const token = endpoint && this.#tokens().get(endpoint);
    const connection = endpoint
      ? { endpoint, token }
      : { endpoint: `/api/agents/${protocol.key}`, idleTimeoutMs: IDLE_TIMEOUT_MS };

    const key = JSON.stringify([protocol.key, connection, setting]);
    const agent = this.#agents.get(key) ?? protocol.createAgent(connection, setting);
    this.#agents.set(key, agent);
    return agent;
  }

  hasToken(endpoint: string): boolean {
    return !!this.#tokens().get(endpoint);
  }

  setToken(endpoint: string, token: string): void {
    this.#tokens.update((tokens) => new Map(tokens).set(endpoint, token));
  }
}
