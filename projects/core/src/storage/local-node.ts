import type { Message } from '../model/message';
import type { MessageNode } from '../state/message-nodes';
import type { MessageTree } from '../state/message-tree';
import type { StoredNode } from './replica';

/** Of the texts of a user message and its reply. `''` stands for a missing message. */
export type ExchangeHashes = readonly [userMessage: string, reply: string];

/**
 * A delivered message that its server's history lacks. It has no `parentId`, because the replica
 * deletes a reply with its parent's node, which leaves the storage as soon as it is delivered.
 */
export interface LocalNode extends StoredNode {
  /** The previous message, or for a user message the previous delivered one. `null` if none. */
  readonly anchorId: string | null;
  readonly userMessageCount: number;
  /** Of a user message: the server's ids of its replies, which a history may have without it. */
  readonly replyIds?: readonly string[];
  /** Of a user message that follows the app's `messages`: their last exchanges that are not stored. */
  readonly precedingHashes?: readonly ExchangeHashes[];
}

/** The anchor of a message that was sent after a failed load. It is last, until a load succeeds. */
export const UNKNOWN_ANCHOR_ID = '';

export function isLocalNode(node: MessageNode | undefined): node is LocalNode {
  return !!node && 'anchorId' in node;
}

export function isSameAnchor(a: MessageNode, b: MessageNode): boolean {
  if (!isLocalNode(a) || !isLocalNode(b)) return isLocalNode(a) === isLocalNode(b);
  return a.anchorId === b.anchorId && a.replyIds?.length === b.replyIds?.length;
}

/** Finds the transcript's copy of a stored message, which another page has given another `id`. */
export function findCopy(tree: MessageTree, { id, serverId }: Message): Message | undefined {
  return tree.get(id) ?? (serverId === undefined ? undefined : tree.get(serverId));
}

/** Whether a message only marks where a turn has ended without a stored reply. */
export function isPlaceholder(message: Message | undefined): boolean {
  return message?.role === 'assistant' && !message.parts.length;
}
