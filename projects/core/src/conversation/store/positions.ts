import type { Message } from '../../model/message';
import { findNextUserIndex, hasId, isDeliveredUserMessage } from '../../model/messages';
import type { MessageNode } from '../../state/message-nodes';
import type { EngineState } from './engine-state';

/* A server's history lacks the messages that it never got, so their positions are kept here. */

/**
 * The position of each undelivered message in `messages`.
 *
 * @param userMessageCount - Of the delivered user messages that precede `messages`.
 */
export function getUndeliveredNodes(
  state: EngineState,
  messages: readonly Message[],
  userMessageCount = 0,
): MessageNode[] {
  const nodes: MessageNode[] = [];
  let parentId: string | null = null;
  for (const message of messages) {
    if (message.undelivered) {
      const stored = state.storedPositions.get(message.id);
      if (stored?.parentId !== undefined) nodes.push({ ...stored, message });
      else nodes.push(state.hasHistory ? { message, parentId, userMessageCount } : { message });
    } else if (message.role === 'user') userMessageCount++;
    parentId = message.serverId ?? message.id;
  }
  return nodes;
}

/** Call it after an event. Returns whether that has replaced `previousMessages` with a history. */
export function adoptHistory(state: EngineState, previousMessages: readonly Message[]): boolean {
  if (state.tree.messages === previousMessages) return false;
  restorePositions(state, previousMessages);
  return (state.hasHistory = true);
}

/** Moves undelivered messages back to their positions, after the transcript has been replaced. */
export function restorePositions(state: EngineState, previousMessages: readonly Message[]): void {
  const { tree } = state;
  if (!tree.undeliveredIds.size) return;
  const nodes = new Map(
    [...state.storedPositions.values(), ...getUndeliveredNodes(state, previousMessages)].map(
      (node) => [node.message.id, node],
    ),
  );
  const messages = tree.messages.slice();
  for (const [id, node] of nodes) {
    const index = messages.findIndex((message) => message.id === id && message.undelivered);
    if (index < 0 || node.parentId === undefined) continue;
    const removed = messages.splice(index, 1);
    messages.splice(findNextUserIndex(messages, findStart(state, messages, node)), 0, ...removed);
  }
  tree.replace(messages);
}

function findStart(
  { draft }: EngineState,
  messages: readonly Message[],
  { parentId = null, userMessageCount = 0 }: MessageNode,
): number {
  const parentIndex = messages.findIndex((message) => hasId(message, parentId));
  // A parent that is missing is on an older page, or is a reply that the server did not keep.
  if (parentIndex >= 0 || parentId === null || draft.snapshot().hasOlder) return parentIndex + 1;
  const previous = messages.filter(isDeliveredUserMessage)[userMessageCount - 1];
  return previous ? messages.indexOf(previous) + 1 : messages.length;
}
