import type { Part } from '../model/message';
import { isWaiting, textOf } from '../model/messages';
import type { Change, Replica, StoredState } from './replica';

/* A tab that does not hear of the others' changes finds them in the store when it writes. */

/** The ids of the messages with a call that waited in `base`, and that another tab has handled. */
export function findConflictingIds(base: StoredState, stored: Replica): string[] {
  return base.nodes.flatMap(({ message: { id, parts } }) => {
    const isHandled = (part: Part, index: number): boolean => {
      const storedPart = isWaiting(part) && stored.nodes.get(id)?.message.parts[index];
      return !!storedPart && storedPart.type === 'tool' && !isWaiting(storedPart);
    };
    return parts.some(isHandled) ? [id] : [];
  });
}

/** Leaves out the unfinished messages that another tab has continued since `base`, unless they are complete here. */
export function omitOutdatedNodes(change: Change, base: StoredState, stored: Replica): Change {
  const unfinishedMessages = new Map(
    base.nodes
      .filter(({ message }) => message.status !== 'complete')
      .map(({ message }) => [message.id, message]),
  );
  const nodes = change.nodes.filter(([id, node]) => {
    const [baseMessage, storedMessage] = [
      unfinishedMessages.get(id),
      stored.nodes.get(id)?.message,
    ];
    if (!baseMessage || !storedMessage || node?.message.status === 'complete') return true;
    const knownLength = Math.max(textOf(baseMessage).length, textOf(node?.message ?? []).length);
    return storedMessage.status !== 'complete' && textOf(storedMessage).length <= knownLength;
  });
  return { ...change, nodes };
}
