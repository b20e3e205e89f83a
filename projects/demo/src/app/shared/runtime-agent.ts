import { agentToken } from 'turnstream/angular';
import { runtime } from 'turnstream/runtime';
import { IDLE_TIMEOUT_MS } from './network';

/** The agent of the pages that use operators instead of a conversation. */
export const RUNTIME_AGENT = agentToken(() =>
  runtime({ endpoint: '/api/agents/runtime', idleTimeoutMs: IDLE_TIMEOUT_MS }),
);
