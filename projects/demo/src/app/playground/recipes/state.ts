import { tap } from 'rxjs';
import { reconnect, reduceToState } from 'turnstream';
import type { Recipe } from '../recipe';

// Reduces events to immutable conversation state. reconnect() resumes after a disconnect.
export const streamState: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(reconnect(), tap(logEvent), reduceToState(agent));
