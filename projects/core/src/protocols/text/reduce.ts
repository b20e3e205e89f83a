import type { Draft } from 'turnstream';
import type { TextEvent } from './events';

export function reduce(event: TextEvent, draft: Draft): void {
  switch (event.type) {
    case 'text':
      return draft.append('text', event.delta);
    case 'text-replaced':
      return draft.updateMessage({ parts: [{ type: 'text', text: event.text, streaming: true }] });
    case 'error':
      return draft.settle({ status: 'failed', error: event.error });
    case 'done':
      return draft.settle({ status: 'complete' });
    case 'unknown':
      return;
  }
}
