import { isString, type UnknownEvent } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { AgUiEvent } from './events';

const REPLACEMENT_TYPES = new Map([
  ['THINKING_START', 'REASONING_START'],
  ['THINKING_END', 'REASONING_END'],
  ['THINKING_TEXT_MESSAGE_START', 'REASONING_MESSAGE_START'],
  ['THINKING_TEXT_MESSAGE_CONTENT', 'REASONING_MESSAGE_CONTENT'],
  ['THINKING_TEXT_MESSAGE_END', 'REASONING_MESSAGE_END'],
]);

/** Creates a function that converts one stream's pre-1.0 `THINKING_` events to reasoning events. */
export function createThinkingUpgrader(): (event: UnknownEvent) => AgUiEvent {
  // `THINKING_` events have no `messageId`.
  let messageId = createId();
  return (event) => {
    const raw = event.raw as { readonly type: string; readonly delta?: unknown };
    const type = REPLACEMENT_TYPES.get(raw.type);
    if (!type || (type === 'REASONING_MESSAGE_CONTENT' && !isString(raw.delta))) return event;
    if (type === 'REASONING_MESSAGE_START') messageId = createId();
    return { ...raw, type, messageId } as AgUiEvent;
  };
}
