import { scan, tap } from 'rxjs';
import { reconnect, selectTextDeltas } from 'turnstream';
import type { Recipe } from '../recipe';

// Works on every protocol. After a disconnect, the replayed text is not emitted again.
export const streamDeltas: Recipe = (agent, message, logEvent) =>
  agent.streamMessage(message).pipe(
    reconnect(),
    tap(logEvent),
    selectTextDeltas(agent),
    scan((text, delta) => text + delta, ''),
  );
