import { scan, tap } from 'rxjs';
import { reconnect, selectToolCalls } from 'turnstream';
import type { Recipe } from '../recipe';

// Emits a tool part each time it changes.
export const streamCalls: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(
    reconnect(),
    tap(logEvent),
    selectToolCalls(agent),
    scan((log: string[], { name, status }) => [...log, `${name}: ${status}`], []),
  );
