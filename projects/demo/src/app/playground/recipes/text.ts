import { scan, tap } from 'rxjs';
import { ofType } from 'turnstream';
import type { Recipe } from '../recipe';

// ofType() narrows the union. Without reconnect(), a disconnect is an error.
export const streamText: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(
    tap(logEvent),
    ofType('message:delta'),
    scan((text, { delta }) => text + delta, ''),
  );
