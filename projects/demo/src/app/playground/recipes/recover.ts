import { catchError, of, tap } from 'rxjs';
import { reconnect, throwOnAgentError, toStreamError } from 'turnstream';
import type { Recipe } from '../recipe';

// The agent's failure becomes an error, which catchError() and retry() receive.
export const recoverFromFailure: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(
    reconnect(),
    tap(logEvent),
    throwOnAgentError(agent),
    catchError((error: unknown) => of(`Recovered from ${toStreamError(error).code}`)),
  );
