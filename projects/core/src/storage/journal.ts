import { isTextRemoved } from './is-text-removed';
import type { StoredState } from './replica';

/* A key-value store replaces complete values, so a long conversation's latest changes have their own. */

export interface Snapshot extends StoredState {
  /** Present if it can have a journal. A journal with another revision is obsolete. */
  readonly revision?: string;
}

/** A state whose `nodes` follow the first `keptCount` nodes of the snapshot. */
export interface Journal extends Snapshot {
  readonly keptCount?: number;
}

/** Returns `undefined` if the snapshot has text or files that `state` has deleted or replaced. */
export function createJournal(snapshot: Snapshot, state: StoredState): Journal | undefined {
  const { revision, nodes: oldNodes } = snapshot;
  if (!revision) return undefined;
  const changedIndex = oldNodes.findIndex((node, index) => node !== state.nodes[index]);
  const keptCount = changedIndex < 0 ? oldNodes.length : changedIndex;
  const nodes = state.nodes.slice(keptCount);
  const nodesById = new Map(nodes.map((node) => [node.message.id, node]));
  const hasRemoval =
    isTextRemoved(snapshot.extra, state.extra) ||
    oldNodes.slice(keptCount).some(({ message, files }) => {
      const node = nodesById.get(message.id);
      return isTextRemoved(message, node?.message) || (files && !node?.files);
    });
  return hasRemoval ? undefined : { ...state, nodes, revision, keptCount };
}

/** Returns `undefined` if `journal` belongs to another snapshot. */
export function applyJournal(snapshot: Snapshot, journal: Journal): StoredState | undefined {
  const { revision, keptCount, nodes, turns, requests, extra } = journal;
  if (revision !== snapshot.revision) return undefined;
  return { nodes: snapshot.nodes.slice(0, keptCount).concat(nodes), turns, requests, extra };
}
