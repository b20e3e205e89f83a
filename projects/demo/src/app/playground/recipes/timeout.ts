import { takeUntil, tap, timer } from 'rxjs';
import { reduceToState } from 'turnstream';
import type { Recipe } from '../recipe';

// Unsubscribing closes the connection, and the message ends as 'stopped'.
export const streamWithTimeout: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(tap(logEvent), takeUntil(timer(1000)), reduceToState(agent));
