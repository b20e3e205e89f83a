import type { Message } from '../model/message';
import type { Draft } from './draft';
import { restoreNodes, type MessageNode } from './message-nodes';
import { MessageTree } from './message-tree';

/**
 * Replaces the transcript as `draft.reset` does, and its branches too, for a server that keeps them.
 * It is not a method of `Draft`, so that only the protocols that call it bundle it.
 *
 * @param paths - Each branch from the first message to its end, oldest branch first.
 * @param selectedPath - The messages to show. It must be one of `paths`.
 */
export function resetBranches(
  draft: Draft,
  paths: readonly (readonly Message[])[],
  selectedPath: readonly Message[],
): void {
  const tree = new MessageTree([]);
  restoreNodes(tree, toMessageNodes(paths, selectedPath));
  draft.reset(tree.messages);
  const { transcript } = draft as { readonly transcript?: unknown };
  // An operator's draft has no branches.
  if (!(transcript instanceof MessageTree)) return;
  for (const name of ['userForks', 'replyForks'] as const) {
    transcript[name].clear();
    for (const [id, fork] of tree[name]) transcript[name].set(draft.message(id)?.id ?? id, fork);
  }
  for (const id of tree.reservedIds) transcript.reservedIds.add(id);
}

function toMessageNodes(
  paths: readonly (readonly Message[])[],
  selectedPath: readonly Message[],
): MessageNode[] {
  const branchIndexes = new Map<string, number>();
  for (const [index, path] of paths.entries()) {
    for (const { id } of path) if (!branchIndexes.has(id)) branchIndexes.set(id, index);
  }
  const nodes = new Map<string, MessageNode>();
  const firstChildren = new Map<string | null, Message>();
  for (const path of [selectedPath, ...paths.toReversed()]) {
    for (const [index, message] of path.entries()) {
      const parent = path[index - 1];
      const parentId = parent?.id ?? null;
      const node = nodes.get(message.id);
      if (node?.parentId === parentId) continue;
      const sibling = firstChildren.get(parentId);
      // A tree forks only at a user message or at the start of its reply.
      const isFork = sibling?.role === message.role && [message, parent].some(isUserMessage);
      if (node || (sibling && !isFork)) break;
      firstChildren.set(parentId, message);
      const branchIndex = branchIndexes.get(message.id);
      const selection = path === selectedPath && { isSelected: true as const };
      nodes.set(message.id, { message, parentId, branchIndex, ...selection });
    }
  }
  return [...nodes.values()];
}

function isUserMessage(message: Message | undefined): boolean {
  return message?.role === 'user';
}
