import { tap } from 'rxjs';
import { reconnect, selectPartialObject } from 'turnstream';
import type { Recipe } from '../recipe';

// Emits the reply's JSON as it grows. Unchanged subtrees keep their identity.
export const streamObject: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(reconnect(), tap(logEvent), selectPartialObject(agent));
