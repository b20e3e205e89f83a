import { tap } from 'rxjs';
import { collect, reconnect } from 'turnstream';
import type { Recipe } from '../recipe';

// Emits once, on completion: the text, the messages and the usage.
export const collectReply: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(reconnect(), tap(logEvent), collect(agent));
