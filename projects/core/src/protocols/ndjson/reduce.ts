import type { Draft } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { NdjsonEvent } from './events';

export function reduce(event: NdjsonEvent, draft: Draft): void {
  if (event.type === 'unknown') return;
  endRunningTools(draft);
  switch (event.type) {
    case 'text':
      if (event.delta) draft.append('text', event.delta);
      return;
    case 'tool':
      for (const name of event.names) {
        draft.addPart({ type: 'tool', id: createId(), name, status: 'running' });
      }
      return;
    case 'error':
      return draft.settle({ status: 'failed', error: event.error });
    case 'done':
      return draft.settle({ status: 'complete' });
  }
}

/** Marks running tools `unknown`: the next event implies that they ended, but not their outcome. */
function endRunningTools(draft: Draft): void {
  const parts = draft.reply?.parts ?? [];
  for (let index = parts.length - 1; index >= 0; index--) {
    const part = parts[index];
    if (part?.type !== 'tool' || part.status !== 'running') return;
    draft.updateTool(part.id, { status: 'unknown' });
  }
}
