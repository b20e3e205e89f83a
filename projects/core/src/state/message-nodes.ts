import type { Message } from '../model/message';
import { isOutgoing } from '../model/messages';
import type { Fork, MessageTree } from './message-tree';

/** A message and its position in the tree, as stored. */
export interface MessageNode {
  readonly message: Message;
  /** `null` for a first message. Missing where the position is unknown, which means last. */
  readonly parentId?: string | null;
  /** Present on the siblings that `edit` and `regenerate` create. 0 is the oldest. */
  readonly branchIndex?: number;
  /** Present on the selected one of those siblings. */
  readonly isSelected?: true;
  /** In a server history: how many delivered user messages precede it, in case its parent is gone. */
  readonly userMessageCount?: number;
}

/** The active path from `start` on, with the branches along it. Parents come before their children. */
export function toNodes(tree: MessageTree, start = 0): MessageNode[] {
  const nodes: MessageNode[] = [];
  const addBranches = (fork: Fork | undefined, parentId: string | null): void =>
    fork?.branches.forEach((branch, index) => addPath(branch, parentId, index));
  const addPath = (path: readonly Message[], rootId: string | null, rootIndex?: number): void => {
    let parentId = rootId;
    for (const [index, message] of path.entries()) {
      const userFork = tree.userForks.get(message.id);
      const fork = message.role === 'user' ? userFork : tree.replyForks.get(parentId ?? '');
      if (!index && rootIndex !== undefined) {
        nodes.push({ message, parentId, branchIndex: rootIndex });
      } else if (fork) nodes.push({ message, parentId, branchIndex: fork.index, isSelected: true });
      else nodes.push({ message, parentId });
      addBranches(userFork, parentId);
      addBranches(tree.replyForks.get(message.id), message.id);
      parentId = message.id;
    }
  };
  addPath([...tree.messages.slice(start), ...tree.outbox], tree.messages[start - 1]?.id ?? null);
  return nodes;
}

/**
 * Replaces the tree's messages and forks. Siblings that are not branches were sent by two tabs, or
 * have lost their parent. They follow each other in the path, so that none is hidden.
 */
export function restoreNodes(tree: MessageTree, nodes: readonly MessageNode[]): void {
  tree.userForks.clear();
  tree.replyForks.clear();
  const groupsByParent = groupSiblings(nodes);
  const takeChildren = (parentId: string | null): MessageNode[][] => {
    const groups = groupsByParent.get(parentId) ?? [];
    groupsByParent.delete(parentId);
    // A message that one tab has queued follows what another tab has sent meanwhile.
    const isUnsent = ([first]: MessageNode[]): number =>
      Number(!!first && isOutgoing(first.message));
    return groups.sort((a, b) => isUnsent(a) - isUnsent(b));
  };
  /** A message that waits to be sent follows the active branch, also if another tab has switched. */
  const waitingMessages: Message[] = [];
  const buildInactiveBranch = (node: MessageNode): Message[] =>
    buildPath([[node]]).filter((message, index) => {
      const isWaiting = index > 0 && isOutgoing(message) && !tree.userForks.has(message.id);
      if (isWaiting) waitingMessages.push(message);
      return !isWaiting;
    });
  const buildPath = (rootGroups: readonly MessageNode[][]): Message[] => {
    const path: Message[] = [];
    const stack = rootGroups.toReversed();
    for (let group = stack.pop(); group; group = stack.pop()) {
      group.sort((a, b) => (a.branchIndex ?? 0) - (b.branchIndex ?? 0));
      const selected = group.findLast(({ isSelected }) => isSelected) ?? group.at(-1);
      const message: Message = (selected as MessageNode).message;
      if (group.length > 1) {
        const branches = group.map((node) =>
          node.message === message ? [] : buildInactiveBranch(node),
        );
        const fork = { branches, index: branches.findIndex(({ length }) => !length) };
        if (message.role === 'user') tree.userForks.set(message.id, fork);
        else tree.replyForks.set(path.at(-1)?.id ?? '', fork);
        for (const { id } of branches.flat()) tree.reservedIds.add(id);
      }
      path.push(message);
      stack.push(...takeChildren(message.id).toReversed());
    }
    return path;
  };
  const path = buildPath(takeChildren(null));
  // What remains has lost its parent. Descendants of such a node are taken with it.
  const ids = new Set<unknown>(nodes.map(({ message }) => message.id));
  const missingIds = [...groupsByParent.keys()].filter((parentId) => !ids.has(parentId));
  for (const parentId of [...missingIds, ...groupsByParent.keys()]) {
    for (const message of buildPath(takeChildren(parentId))) path.push(message);
  }
  tree.replace(path.concat(waitingMessages));
}

/** The children of each message, replies first: one group for each fork, and for each other child. */
function groupSiblings(nodes: readonly MessageNode[]): Map<string | null, MessageNode[][]> {
  const userIds = new Set<unknown>(
    nodes.filter(({ message }) => message.role === 'user').map(({ message }) => message.id),
  );
  const getForkKind = ({ message, parentId, branchIndex }: MessageNode): string | undefined => {
    if (message.role === 'user') return branchIndex === undefined ? undefined : 'user';
    // Two tabs that retried one message have each stored a reply to it.
    return userIds.has(parentId) ? 'reply' : undefined;
  };
  const groupsByParent = new Map<string | null, MessageNode[][]>();
  for (const node of nodes) {
    const parentId = node.parentId ?? null;
    const groups = groupsByParent.get(parentId) ?? [];
    const kind = getForkKind(node);
    const group = kind && groups.find(([first]) => first && getForkKind(first) === kind);
    if (group) group.push(node);
    else if (kind === 'reply') groups.unshift([node]);
    else groups.push([node]);
    groupsByParent.set(parentId, groups);
  }
  return groupsByParent;
}
