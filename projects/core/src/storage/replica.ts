import type { UserRequest } from '../model/request';
import type { TurnRecord } from '../model/turn-record';
import type { MessageNode } from '../state/message-nodes';

export interface StoredNode extends MessageNode {
  /** A Lamport timestamp from when it was first stored, which orders what two tabs have added. */
  readonly sequence: number;
  /** The files of an undelivered message. */
  readonly files?: readonly Blob[];
}

export interface StoredTurn extends TurnRecord {
  /** The conversation, in some tab, in which it is pending. */
  readonly ownerId?: string;
}

/** The part of a conversation that is stored. */
export interface StoredState {
  readonly nodes: readonly StoredNode[];
  readonly turns: readonly StoredTurn[];
  readonly requests: readonly UserRequest[];
  readonly extra?: object | undefined;
}

/** New values by key. `null` deletes. */
export type Entries<Value> = readonly (readonly [key: string, value: Value | null])[];

/** What one tab has changed. Turns are keyed by message id, so that two attempts leave one record. */
export interface Change {
  readonly nodes: Entries<StoredNode>;
  /** The nodes that are new. Any other applies only if its message has not been deleted. */
  readonly addedIds: readonly string[];
  readonly turns: Entries<StoredTurn>;
  readonly requests: Entries<UserRequest>;
  readonly extra?: object | undefined;
}

export const NO_CHANGE: Change = { nodes: [], addedIds: [], turns: [], requests: [] };

/** A stored conversation in memory: the union of every tab's changes, less what any has deleted. */
export class Replica {
  readonly nodes = new Map<string, StoredNode>();
  readonly turns = new Map<string, StoredTurn>();
  readonly requests = new Map<string, UserRequest>();
  readonly deletedIds = new Set<string>();
  extra: object | undefined;
  lastSequence = 0;

  constructor(state?: StoredState) {
    if (state) this.load(state);
  }

  /** Fills an empty replica. It is `apply(toChange(state))` without that change's copies. */
  load({ nodes, ...head }: StoredState): void {
    for (const node of nodes) {
      this.nodes.set(node.message.id, node);
      this.lastSequence = Math.max(this.lastSequence, node.sequence);
    }
    this.apply(toChange({ ...head, nodes: [] }));
  }

  apply(change: Change): void {
    const addedIds = new Set(change.addedIds);
    for (const [id, node] of change.nodes) {
      if (!node) {
        this.nodes.delete(id);
        this.deletedIds.add(id);
      } else if (addedIds.has(id) || this.nodes.has(id)) {
        this.nodes.set(id, node);
        this.deletedIds.delete(id);
        this.lastSequence = Math.max(this.lastSequence, node.sequence);
      } else {
        this.deletedIds.add(id);
      }
    }
    // A reply that was streaming when another tab deleted its user message is deleted with it.
    for (const id of addedIds) {
      const node = this.nodes.get(id);
      if (node?.message.role !== 'assistant' || !this.deletedIds.has(node.parentId ?? '')) continue;
      this.nodes.delete(id);
      this.deletedIds.add(id);
    }
    applyEntries(this.turns, change.turns);
    applyEntries(this.requests, change.requests);
    this.extra = change.extra ?? this.extra;
  }

  /** The same entries as `change`, with the values that they have now. */
  getCurrent(change: Change): Change {
    const getEntries = <Value>(
      entries: Entries<Value>,
      values: Map<string, Value>,
    ): Entries<Value> => entries.map(([key]) => [key, values.get(key) ?? null]);
    return {
      nodes: getEntries(change.nodes, this.nodes),
      addedIds: change.addedIds,
      turns: getEntries(change.turns, this.turns),
      requests: getEntries(change.requests, this.requests),
      extra: change.extra && this.extra,
    };
  }

  /** The change after which this has exactly what `state` has. */
  getChangeTo(state: StoredState | undefined): Change {
    const deleteAll = (values: Map<string, unknown>): Entries<never> =>
      [...values.keys()].map((key) => [key, null]);
    const deletion: Change = {
      nodes: deleteAll(this.nodes),
      addedIds: [],
      turns: deleteAll(this.turns),
      requests: deleteAll(this.requests),
    };
    return state ? combineChanges(deletion, toChange(state)) : deletion;
  }

  /** The nodes are in the same order in every tab. */
  toState(): StoredState {
    return { nodes: [...this.nodes.values()].sort(compareNodes), ...this.toHead() };
  }

  /** All but the nodes. */
  toHead(): Omit<StoredState, 'nodes'> {
    const turns = [...this.turns.values()].filter(({ messageId }) => this.nodes.has(messageId));
    return { turns, requests: [...this.requests.values()], extra: this.extra };
  }
}

/** The change that adds everything in `state`. */
export function toChange({ nodes, turns, requests, extra }: StoredState): Change {
  return {
    nodes: nodes.map((node) => [node.message.id, node]),
    addedIds: nodes.map(({ message }) => message.id),
    turns: turns.map((turn) => [turn.messageId, turn]),
    requests: requests.map((request) => [request.id, request]),
    extra,
  };
}

export function combineChanges(first: Change, second: Change): Change {
  if (first === NO_CHANGE) return second;
  const combine = <Value>(a: Entries<Value>, b: Entries<Value>): Entries<Value> => [
    ...new Map([...a, ...b]),
  ];
  return {
    nodes: combine(first.nodes, second.nodes),
    addedIds: [...new Set([...first.addedIds, ...second.addedIds])],
    turns: combine(first.turns, second.turns),
    requests: combine(first.requests, second.requests),
    extra: second.extra ?? first.extra,
  };
}

export function isEmptyChange({ nodes, turns, requests, extra }: Change): boolean {
  return !nodes.length && !turns.length && !requests.length && !extra;
}

function applyEntries<Value>(target: Map<string, Value>, entries: Entries<Value>): void {
  for (const [key, value] of entries) {
    if (value) target.set(key, value);
    else target.delete(key);
  }
}

export function compareNodes(a: StoredNode, b: StoredNode): number {
  if (a.sequence !== b.sequence) return a.sequence - b.sequence;
  const timeDifference = (a.message.createdAt ?? 0) - (b.message.createdAt ?? 0);
  return timeDifference || (a.message.id < b.message.id ? -1 : 1);
}
