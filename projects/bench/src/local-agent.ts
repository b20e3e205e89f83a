import { from } from 'rxjs';
import { defineAgent, type Agent } from 'turnstream';
import { createDeltas } from './workloads.ts';

const EVENTS = [
  ...createDeltas(20).map((delta) => ({ type: 'delta', delta })),
  { type: 'done', delta: '' },
];

/** No transport, because a client history's request body grows with every turn. */
export function createLocalAgent(history: 'client' | 'server'): Agent {
  return defineAgent<(typeof EVENTS)[number]>({
    history,
    run: () => from(EVENTS),
    reduce: ({ type, delta }, draft) =>
      type === 'done' ? draft.settle({ status: 'complete' }) : draft.append('text', delta),
  });
}
