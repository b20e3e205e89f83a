import { HttpClient } from '@angular/common/http';
import { InjectionToken, Injector, inject, type ProviderToken } from '@angular/core';
import type { Agent } from 'turnstream';
import { TURNSTREAM_CONFIG } from './config';
import { resolveAgent } from './resolve-agent';

/**
 * Creates an injection token for an agent. The injected agent's methods return cold Observables,
 * and send their requests through `HttpClient`.
 *
 * @param createAgent - Runs in an injection context.
 * @example
 * const SUPPORT = agentToken(() => durable({ endpoint: inject(API_URL) + '/support' }));
 */
export function agentToken<AgentType extends Agent>(
  createAgent: () => AgentType,
): InjectionToken<AgentType> {
  const token: InjectionToken<AgentType> = new InjectionToken<AgentType>('turnstream agent', {
    // One instance per environment injector, so that a route's own `provideHttpClient` applies.
    // Angular uses this scope for its own services, but omits it from this option's type.
    providedIn: 'environment' as 'root',
    factory: () =>
      isInherited(HttpClient) && isInherited(TURNSTREAM_CONFIG)
        ? inject(token, { skipSelf: true })
        : resolveAgent(inject(Injector), createAgent()),
  });
  return token;
}

function isInherited(token: ProviderToken<unknown>): boolean {
  return inject(token) === inject(token, { skipSelf: true, optional: true });
}
