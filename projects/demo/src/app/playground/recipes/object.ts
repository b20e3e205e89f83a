import { tap } from 'rxjs';
import { collectObject, reconnect } from 'turnstream';
import * as z from 'zod/mini';
import type { Recipe } from '../recipe';

// Emits once: the schema's output for the reply's JSON.
export const collectTitle: Recipe = (agent, message, logEvent) =>
  agent
    .streamMessage(message)
    .pipe(reconnect(), tap(logEvent), collectObject(agent, z.object({ title: z.string() })));
