import { makeEnvironmentProviders, type EnvironmentProviders } from '@angular/core';
import type { AgentRef } from './agent-ref';
import { TURNSTREAM_CONFIG, type TurnstreamOptions } from './config';
import { Conversations } from './conversations';

/**
 * Sets the default agent and options, for the app or for a route. An agent without a `fetch` option
 * uses the injector's `HttpClient`.
 *
 * @example
 * providers: [provideHttpClient(withInterceptors([auth])), provideTurnstream(durable({ endpoint }))]
 */
export function provideTurnstream(
  agent?: AgentRef,
  options?: TurnstreamOptions,
): EnvironmentProviders {
  return makeEnvironmentProviders([
    { provide: TURNSTREAM_CONFIG, useValue: { ...options, agent } },
    Conversations,
  ]);
}
