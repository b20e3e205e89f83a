import type { EngineState } from '../conversation/store/engine-state';
import { restorePositions } from '../conversation/store/positions';
import { isUnfinished } from '../conversation/store/turn-records';
import { endMessage } from '../model/end-message';
import type { Message } from '../model/message';
import { findNextUserIndex, hasId, isDeliveredUserMessage } from '../model/messages';
import { UNKNOWN_ANCHOR_ID, findCopy, isPlaceholder, type LocalNode } from './local-node';
import { compareNodes, type Replica } from './replica';

/* Merges stored messages into a server's history, which has the precedence. */

/** @param nodes - Those that the transcript lacks, oldest first. */
export function insertLocalNodes(
  state: EngineState,
  replica: Replica,
  nodes: readonly LocalNode[],
): void {
  const { draft, tree } = state;
  const isRunning = hasRunningTurn(state);
  const isOpen = isLastExchangeOpen(state);
  const messages = tree.messages.slice();
  const insertedIds = new Set<string | undefined>();
  for (const node of sortNodes(state, nodes)) {
    const { id, serverId, role } = node.message;
    // Two tabs that read one reply have each stored it.
    if (insertedIds.has(serverId ?? id)) continue;
    const index =
      findReplyIndex(state, messages, node) ?? findIndexAfterAnchor(state, replica, messages, node);
    if (index === undefined) continue;
    // The server may still send the last reply, and a run appends to the end.
    if (isOpen && index > messages.findLastIndex(isDeliveredUserMessage)) continue;
    const next = messages[index];
    if (role === 'user' || next?.role !== 'assistant') {
      messages.splice(index, 0, toShownMessage(node));
    } else if (isPlaceholder(next) && !replica.nodes.has(next.id)) {
      messages[index] = toShownMessage(node);
    } else continue;
    insertedIds.add(serverId ?? id);
    const anchor = messages[index - 1];
    // The server's last message has stood in for the end of this turn.
    if (role !== 'user' && anchor && isUnfinished(anchor.status) && !replica.nodes.has(anchor.id)) {
      messages[index - 1] = { ...anchor, status: 'complete' };
    }
  }
  if (insertedIds.size) {
    tree.replace(messages);
    if (!isRunning) restoreUnsentPositions(state, isOpen);
    draft.trackAll();
  }
  if (!isOpen) for (const node of nodes) insertBranch(state, node);
}

/** Whether a turn or a load may still change the last reply. */
export function isLastExchangeOpen(state: Readonly<EngineState>): boolean {
  return hasRunningTurn(state) || state.loads.length > 0 || !!state.draft.reply;
}

/** A reply that was stored while streaming has no page left to continue it. */
export function toShownMessage({ message }: Pick<LocalNode, 'message'>): Message {
  return message.status === 'streaming' ? endMessage(message, 'interrupted') : message;
}

export function hasRunningTurn({ draft }: Readonly<EngineState>): boolean {
  return draft.pendingTurns.some(({ status }) => status === 'running');
}

/**
 * First come the user messages whose replies the server has, because they delimit its exchanges.
 * Of the replies to one message, the newest branch is the one that the server shows.
 */
function sortNodes({ tree }: EngineState, nodes: readonly LocalNode[]): LocalNode[] {
  const getPriority = ({ replyIds, branchIndex = -1 }: LocalNode): number =>
    replyIds?.some((id) => tree.get(id)) ? 0 : branchIndex;
  return nodes.toSorted((a, b) => getPriority(b) - getPriority(a));
}

/** Returns the index of the first reply to a user message, if the server has one. */
function findReplyIndex(
  { tree }: EngineState,
  messages: readonly Message[],
  { replyIds = [] }: LocalNode,
): number | undefined {
  const replies = replyIds.flatMap((id) => tree.get(id) ?? []);
  const index = replies.length ? messages.findIndex((item) => replies.includes(item)) : -1;
  return index < 0 ? undefined : index;
}

function findIndexAfterAnchor(
  state: EngineState,
  replica: Replica,
  messages: readonly Message[],
  node: LocalNode,
): number | undefined {
  const anchorIndex = findAnchorIndex(state, replica, messages, node);
  if (anchorIndex === undefined) return undefined;
  return node.message.role === 'user'
    ? findUserIndex(replica, messages, anchorIndex, node)
    : anchorIndex + 1;
}

/** Returns -1 for the start, or `undefined` if `messages` has no position for `node`. */
function findAnchorIndex(
  { draft }: EngineState,
  replica: Replica,
  messages: readonly Message[],
  { anchorId, userMessageCount, message }: LocalNode,
): number | undefined {
  if (anchorId === null) return -1;
  if (anchorId === UNKNOWN_ANCHOR_ID) return messages.length - 1;
  const index = messages.findLastIndex((other) => hasId(other, anchorId));
  if (index >= 0) return index;
  const { capabilities, hasOlder } = draft.snapshot();
  // The anchor is on an older page or another branch, or has yet to be inserted.
  if (hasOlder || capabilities.rewrite || replica.nodes.has(anchorId)) return undefined;
  // The server has given the anchor another id, or has lost it.
  const anchor = messages.filter(isDeliveredUserMessage)[userMessageCount - 1];
  if (anchor) return messages.indexOf(anchor);
  return message.role === 'user' ? messages.length - 1 : undefined;
}

/** Messages with the same anchor are ordered by their nodes, so that all tabs agree. */
function findUserIndex(
  replica: Replica,
  messages: readonly Message[],
  anchorIndex: number,
  node: LocalNode,
): number {
  for (let index = anchorIndex; ;) {
    index = findNextUserIndex(messages, index + 1);
    const other = replica.nodes.get(messages[index]?.id ?? '');
    if (!other || compareNodes(other, node) > 0) return index;
  }
}

/** An unsent message may follow one that has only now been inserted. */
function restoreUnsentPositions(state: EngineState, isLoading: boolean): void {
  const { tree } = state;
  tree.flushOutbox(tree.outbox.length);
  restorePositions(state, []);
  if (isLoading) tree.moveToOutbox(tree.messages.findLastIndex((item) => !item.undelivered) + 1);
}

/** Restores a reply that `regenerate` has left as an inactive branch. */
function insertBranch({ tree }: EngineState, node: LocalNode): void {
  const { message, anchorId, branchIndex } = node;
  const index = tree.getIndex(anchorId ?? '');
  const [anchor, activeReply] = [tree.messages[index], tree.messages[index + 1]];
  if (branchIndex === undefined || findCopy(tree, message)) return;
  if (anchor?.role !== 'user' || activeReply?.role !== 'assistant') return;
  const fork = tree.replyForks.get(anchor.id) ?? { branches: [[]], index: 0 };
  const firstMessages = fork.branches.map(([first]) => first);
  const serverId = message.serverId ?? message.id;
  if (firstMessages.some((first) => first && hasId(first, serverId))) return;
  const placeholderIndex = firstMessages.findIndex(isPlaceholder);
  const start = placeholderIndex < 0 ? branchIndex : placeholderIndex;
  const replacedBranch = fork.branches[placeholderIndex];
  const branch = [toShownMessage(node), ...(replacedBranch?.slice(1) ?? [])];
  tree.reservedIds.add(message.id);
  tree.replyForks.set(anchor.id, {
    branches: fork.branches.toSpliced(start, replacedBranch ? 1 : 0, branch),
    index: !replacedBranch && start <= fork.index ? fork.index + 1 : fork.index,
  });
  // This publishes the new `branch` field.
  tree.update(activeReply);
}
