import type { Message } from '../model/message';
import { textOf } from '../model/messages';
import { restoreNodes } from '../state/message-nodes';
import { MessageTree } from '../state/message-tree';
import type { Summary } from './backend';
import type { StoredState } from './replica';

const MAX_TITLE_LENGTH = 80;

/**
 * The summary of a path, or `undefined` if it has no user message.
 *
 * @param previous - Its time is kept where no message is newer, so that opening changes nothing.
 */
export function createSummary(
  messages: readonly Message[],
  previous?: Summary,
): Summary | undefined {
  const first = messages.find(({ role }) => role === 'user');
  if (!first) return undefined;
  const text =
    textOf(first).trim() || (first.parts.find((part) => part.type === 'file')?.name ?? '');
  const start = text.slice(0, MAX_TITLE_LENGTH * 4).replace(/\s+/g, ' ');
  const updatedAt =
    Math.max(messages.at(-1)?.createdAt ?? 0, previous?.updatedAt ?? 0) || Date.now();
  return { title: Array.from(start).slice(0, MAX_TITLE_LENGTH).join(''), updatedAt };
}

export function summarizeState({ nodes }: StoredState): Summary | undefined {
  const tree = new MessageTree([]);
  restoreNodes(tree, nodes);
  return createSummary(tree.messages);
}
