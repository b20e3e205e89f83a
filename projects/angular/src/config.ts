import { InjectionToken } from '@angular/core';
import type { ConversationOptions } from 'turnstream';
import type { AgentRef } from './agent-ref';

/**
 * Defaults for every conversation in the scope of a `provideTurnstream`. `middleware` and
 * `getSendOptions` apply in addition to a conversation's own, and may call `inject()`.
 */
export interface TurnstreamOptions extends Pick<
  ConversationOptions,
  'reconnect' | 'recheckAbsent' | 'storage' | 'whenBusy' | 'middleware' | 'getSendOptions'
> {
  /**
   * Maximum number of unreferenced conversations kept in memory. Default: 50. Read from the root
   * injector.
   */
  readonly maxIdle?: number;
}

export interface TurnstreamConfig extends TurnstreamOptions {
  readonly agent?: AgentRef | undefined;
}

export const TURNSTREAM_CONFIG = new InjectionToken<TurnstreamConfig>('turnstream config', {
  factory: () => ({}),
});
