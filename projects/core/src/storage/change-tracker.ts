import type { EngineState } from '../conversation/store/engine-state';
import { getUndeliveredNodes } from '../conversation/store/positions';
import { isPending } from '../conversation/store/turn-records';
import type { Message } from '../model/message';
import { isDeliveredUserMessage } from '../model/messages';
import type { UserRequest } from '../model/request';
import type { TurnRecord } from '../model/turn-record';
import { toNodes, type MessageNode } from '../state/message-nodes';
import { omit } from '../util/omit';
import type { LocalMessages } from './local-messages';
import { isLocalNode, isSameAnchor } from './local-node';
import {
  NO_CHANGE,
  type Change,
  type Entries,
  type Replica,
  type StoredNode,
  type StoredTurn,
} from './replica';

/** Finds what a conversation has changed since the last call, without reading its complete history. */
export class ChangeTracker {
  #nodes = new Map<string, MessageNode>();
  #turns = new Map<string, TurnRecord>();
  #requests = new Map<string, UserRequest>();
  #extra: object | undefined;
  /** A starting history is not stored until it changes, or two tabs would each add their copy. */
  #initialMessages: readonly Message[] | undefined;
  /** By index: how many delivered user messages precede it. */
  readonly #userMessageCounts = [0];
  readonly #state: Readonly<EngineState>;
  readonly #replica: Replica;
  readonly #ownerId: string;
  readonly #localMessages: LocalMessages | undefined;

  constructor(
    state: Readonly<EngineState>,
    replica: Replica,
    ownerId: string,
    localMessages: LocalMessages | undefined,
  ) {
    this.#state = state;
    this.#replica = replica;
    this.#ownerId = ownerId;
    this.#localMessages = localMessages;
    if (state.definition.history === 'client') {
      this.#initialMessages = state.draft.snapshot().messages;
    }
  }

  takeChange(): Change {
    const { draft, tree, definition } = this.#state;
    // This also ends in-place edits, which would otherwise reach the remembered messages.
    const { messages, turnRecords, requests, extra } = draft.snapshot();
    if (messages === this.#initialMessages && !turnRecords.length) return NO_CHANGE;
    this.#initialMessages = undefined;
    const isClient = definition.history === 'client';
    const isComplete = !isClient || tree.firstChangedIndex < 0;
    const currentNodes = this.#selectNodes(this.#takeChangedIndex());

    const addedIds = currentNodes.map(getNodeId).filter((id) => !this.#nodes.has(id));
    // Only its owner moves a message that is pending in another tab, whose copy may be newer.
    const isRemote = (id: string): boolean =>
      (this.#replica.turns.get(id)?.ownerId ?? this.#ownerId) !== this.#ownerId &&
      !draft.pendingTurns.some(({ messageId }) => messageId === id);
    const isSameNode = (a: MessageNode, b: MessageNode): boolean =>
      a.message === b.message &&
      isSameAnchor(a, b) &&
      (isSamePosition(a, b) || isRemote(a.message.id));
    const nodes = takeEntries(this.#nodes, currentNodes, getNodeId, isSameNode, isComplete);
    const storedTurns = turnRecords.filter((turn) => this.#isStoredTurn(turn));
    const turns = takeEntries(this.#turns, storedTurns, ({ messageId }) => messageId);
    const changedExtra = isClient && extra !== this.#extra ? (this.#extra = extra) : undefined;
    let { lastSequence } = this.#replica;
    const getSequence = (node: MessageNode): number => {
      const stored = this.#replica.nodes.get(node.message.id);
      const anchor = isLocalNode(node) ? this.#replica.nodes.get(node.anchorId ?? '') : undefined;
      // A retry can deliver a message after a later one.
      const isInOrder = stored && (!anchor || anchor.sequence < stored.sequence);
      return isInOrder ? stored.sequence : ++lastSequence;
    };
    return {
      nodes: nodes.map(([id, node]) => [id, node && this.#toStoredNode(node, getSequence(node))]),
      addedIds,
      turns: turns.map(([id, turn]) => [id, turn && this.#toStoredTurn(turn)]),
      requests: takeEntries(this.#requests, isClient ? requests : [], ({ id }) => id),
      extra: changedExtra,
    };
  }

  /**
   * Records that the conversation now shows the replica, which is no change of its own.
   *
   * @param messageIds - The only messages that were taken from it. Default: everything.
   */
  markSynchronized(messageIds?: Iterable<string>): void {
    const { draft, definition } = this.#state;
    const { turnRecords, requests, extra } = draft.snapshot();
    for (const id of messageIds ?? []) {
      const node = this.#replica.nodes.get(id);
      if (!node) this.#nodes.delete(id);
      else if (draft.message(id)) this.#nodes.set(id, node);
    }
    this.#takeChangedIndex();
    if (messageIds) return;
    this.#initialMessages = undefined;
    this.#nodes = new Map(this.#replica.nodes);
    // A server history shows only some of the replica's messages.
    for (const [id, node] of definition.history === 'server' ? this.#nodes : []) {
      if (!isLocalNode(node) && !draft.message(id)?.undelivered) this.#nodes.delete(id);
    }
    this.#turns = new Map(
      turnRecords.filter((turn) => this.#isStoredTurn(turn)).map((turn) => [turn.messageId, turn]),
    );
    this.#requests = new Map(
      definition.history === 'client' ? requests.map((request) => [request.id, request]) : [],
    );
    this.#extra = extra;
  }

  #isStoredTurn({ messageId }: TurnRecord): boolean {
    const node = this.#nodes.get(messageId);
    return !!node && !isLocalNode(node);
  }

  /** What exists nowhere else: all of a client history, and otherwise what the server lacks. */
  #selectNodes(start: number): MessageNode[] {
    const { definition, driver, tree } = this.#state;
    if (definition.history === 'client') return toNodes(tree, start);
    const localNodes = this.#localMessages?.selectNodes(start, this.#countUserMessages(start));
    const unsentNodes = this.#selectUndeliveredNodes().filter(
      ({ message }) => !driver.queuesOnServer || message.status !== 'queued',
    );
    return [...(localNodes ?? []), ...unsentNodes];
  }

  #selectUndeliveredNodes(): MessageNode[] {
    const { draft, tree } = this.#state;
    const firstIndex = [...tree.undeliveredIds].reduce(
      (index, id) => Math.min(index, tree.getIndex(id)),
      tree.messages.length,
    );
    // The previous message is the parent.
    const start = Math.max(0, firstIndex - 1);
    const messages = draft.snapshot().messages.slice(start);
    return getUndeliveredNodes(this.#state, messages, this.#countUserMessages(start));
  }

  /** Counts the delivered user messages before `end`. It reads only those that have changed. */
  #countUserMessages(end: number): number {
    const counts = this.#userMessageCounts;
    for (const message of this.#state.tree.messages.slice(counts.length - 1, end)) {
      counts.push((counts.at(-1) as number) + Number(isDeliveredUserMessage(message)));
    }
    return counts[end] as number;
  }

  /** Returns the index of the first message that has changed since the last call. */
  #takeChangedIndex(): number {
    const { tree } = this.#state;
    const index = Math.min(Math.max(0, tree.firstChangedIndex), tree.messages.length);
    tree.firstChangedIndex = Infinity;
    this.#userMessageCounts.splice(index + 1);
    return index;
  }

  #toStoredNode(node: MessageNode, sequence: number): StoredNode {
    const { id, undelivered, parts } = node.message;
    const hasUnreadFiles = undelivered && parts.some((part) => part.type === 'file' && !part.url);
    const files = this.#state.contents.get(id)?.input.files ?? this.#replica.nodes.get(id)?.files;
    return { ...node, sequence, ...(hasUnreadFiles && files?.length && { files }) };
  }

  #toStoredTurn(turn: TurnRecord): StoredTurn {
    if (this.#state.definition.history === 'server') return omit(turn, 'checkpoint');
    return isPending(turn) ? { ...turn, ownerId: this.#ownerId } : turn;
  }
}

function getNodeId({ message }: MessageNode): string {
  return message.id;
}

export function isSamePosition(a: MessageNode, b: MessageNode): boolean {
  return (
    a.parentId === b.parentId && a.branchIndex === b.branchIndex && a.isSelected === b.isSelected
  );
}

/**
 * Updates `known` to `current`, and returns the difference.
 *
 * @param isComplete - Whether `current` has every item, so that a missing one has been deleted.
 */
function takeEntries<Item>(
  known: Map<string, Item>,
  current: readonly Item[],
  getKey: (item: Item) => string,
  isSame: (a: Item, b: Item) => boolean = Object.is,
  isComplete = true,
): Entries<Item> {
  const entries: [string, Item | null][] = [];
  const currentKeys = new Set(current.map(getKey));
  for (const key of isComplete ? known.keys() : []) {
    if (!currentKeys.has(key) && known.delete(key)) entries.push([key, null]);
  }
  for (const item of current) {
    const key = getKey(item);
    const knownItem = known.get(key);
    if (knownItem && isSame(knownItem, item)) continue;
    known.set(key, item);
    entries.push([key, item]);
  }
  return entries;
}
