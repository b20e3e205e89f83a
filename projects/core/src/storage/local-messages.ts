import type { Action } from '../conversation/store/actions';
import type { EngineState } from '../conversation/store/engine-state';
import { isUnfinished } from '../conversation/store/turn-records';
import type { Message } from '../model/message';
import { isDeliveredUserMessage } from '../model/messages';
import type { MessageNode } from '../state/message-nodes';
import { InitialHistory } from './initial-history';
import {
  hasRunningTurn,
  insertLocalNodes,
  isLastExchangeOpen,
  toShownMessage,
} from './insert-local-nodes';
import {
  UNKNOWN_ANCHOR_ID,
  findCopy,
  isLocalNode,
  isPlaceholder,
  type LocalNode,
} from './local-node';
import { compareNodes, type Replica } from './replica';

type UnstoredNode = Omit<LocalNode, 'sequence'>;

/** A message as this tab last synchronised it, to tell its own changes from other tabs'. */
interface Copies {
  readonly stored: Message;
  readonly shown: Message;
}

/** Returns `undefined` for a client history or a followed log, which has every message. */
export function trackLocalMessages(
  state: EngineState,
  replica: Replica,
): LocalMessages | undefined {
  if (state.definition.history === 'client' || state.definition.follow) return undefined;
  return new LocalMessages(state, replica);
}

/** Keeps the delivered messages that a server's history lacks, and shows them in that history. */
export class LocalMessages {
  readonly #copies = new Map<string, Copies>();
  /** The messages of the first read. Any other that is streaming is being written by another tab. */
  #restoredIds = new Set<string>();
  #hadHistory = false;
  #isUnloading = false;
  /** The transcript that needs no more of the replica. A removal or a history replaces that array. */
  #mergedMessages: readonly Message[] | undefined;
  /** The app passes these again on the next page, possibly with other ids. */
  readonly #initialMessages: ReadonlySet<Message>;
  readonly #state: EngineState;
  readonly #replica: Replica;

  constructor(state: EngineState, replica: Replica) {
    this.#state = state;
    this.#replica = replica;
    this.#initialMessages = new Set(state.tree.messages);
  }

  /**
   * Restores the stored messages after an action that may have removed them.
   *
   * @param previousMessages - The transcript before the action.
   */
  reduce({ type }: Action, previousMessages: readonly Message[]): void {
    if (type === 'eventReceived' && this.#state.tree.messages === previousMessages) return;
    if (type === 'opened' && !this.#canLoad()) this.#state.hasHistory = true;
    // `restored` follows `opened` if the first read has failed.
    if (type === 'opened' || type === 'restored') {
      this.#restoredIds = new Set(this.#replica.nodes.keys());
    }
    if (type === 'restored' || type === 'synchronized') this.#mergedMessages = undefined;
    this.#restoreMessages();
  }

  /**
   * Returns every node that the storage must keep. It needs a published transcript.
   *
   * @param start - The index of the first message that has changed since the last call.
   * @param earlierUserMessageCount - Of the delivered user messages before `start`.
   */
  selectNodes(start: number, earlierUserMessageCount: number): MessageNode[] {
    const { tree, hasHistory } = this.#state;
    const nodes = new Map<string, UnstoredNode>();
    for (const node of this.#replica.nodes.values()) {
      if (isLocalNode(node) && !this.#isObsolete(node)) {
        nodes.set(node.message.id, this.#addBranchIndex(node));
      }
    }
    let previous = findLastBefore(tree.messages, start, ({ undelivered }) => !undelivered);
    let previousUserMessage = findLastBefore(tree.messages, start, isDeliveredUserMessage);
    let userMessageCount = earlierUserMessageCount;
    for (const message of [...tree.messages.slice(start), ...tree.outbox]) {
      if (message.undelivered) continue;
      const { id, role } = message;
      const stored = nodes.get(id);
      const needsAnchor = hasHistory && stored?.anchorId === UNKNOWN_ANCHOR_ID;
      if (this.#isLocal(message) && (needsAnchor || !this.#isUnchanged(message))) {
        const anchor = role === 'user' ? previousUserMessage : previous;
        const position =
          stored && !needsAnchor ? stored : this.#getPosition(message, anchor, userMessageCount);
        nodes.set(id, this.#addBranchIndex({ ...position, message }));
        this.#copies.set(id, { stored: message, shown: message });
      }
      if (message.serverId && role !== 'user') {
        addReplyId(nodes, previousUserMessage, message.serverId);
      }
      previous = message;
      if (role !== 'user') continue;
      previousUserMessage = message;
      userMessageCount++;
    }
    for (const id of this.#copies.keys()) if (!nodes.has(id)) this.#copies.delete(id);
    const reply = this.#isUnloading ? nodes.get(this.#state.draft.reply?.id ?? '') : undefined;
    if (reply) nodes.set(reply.message.id, { ...reply, message: toShownMessage(reply) });
    this.#isUnloading = false;
    return [...nodes.values()];
  }

  /** Makes the next save store this tab's streaming reply as interrupted, so that other tabs show it. */
  markUnloading(): void {
    this.#isUnloading = true;
  }

  #canLoad(): boolean {
    return !!this.#state.definition.load || this.#state.hasMessageLoader;
  }

  #isLocal(message: Message): boolean {
    const { definition, draft } = this.#state;
    // A protocol may replace it with a reply that has another id.
    if (message.status === 'streaming' && isPlaceholder(message)) return false;
    if (definition.isLocalMessage) return definition.isLocalMessage(message, draft.extra);
    const isPartialReply = isUnfinished(message.status) && !isPlaceholder(message);
    return !this.#canLoad() || (message.role === 'assistant' && isPartialReply);
  }

  #isUnchanged(message: Message): boolean {
    return this.#copies.get(message.id)?.shown === message || this.#initialMessages.has(message);
  }

  /** Whether the server has the message after all, or another reply has replaced it. */
  #isObsolete({ message, anchorId, branchIndex }: LocalNode): boolean {
    const { tree } = this.#state;
    const copy = findCopy(tree, message);
    if (copy) {
      const isFinal = copy.status !== 'streaming' && !copy.undelivered;
      return isFinal && !this.#isUnchanged(copy) && !this.#isLocal(copy);
    }
    const index = tree.getIndex(anchorId ?? '');
    const reply = index < 0 ? undefined : tree.messages[index + 1];
    return (
      message.role === 'assistant' &&
      reply?.role === 'assistant' &&
      !isPlaceholder(reply) &&
      !isLastExchangeOpen(this.#state) &&
      (branchIndex ?? this.#findBranchIndex(message, anchorId)) === undefined &&
      // Otherwise it may be another tab's retry of the reply that this tab still shows.
      (this.#copies.has(message.id) || !this.#isLocal(reply))
    );
  }

  #getPosition(
    { role }: Message,
    anchor: Message | undefined,
    userMessageCount: number,
  ): Omit<UnstoredNode, 'message'> {
    const position = { anchorId: anchor ? (anchor.serverId ?? anchor.id) : null, userMessageCount };
    if (role !== 'user') return position;
    if (!this.#state.hasHistory) return { ...position, anchorId: UNKNOWN_ANCHOR_ID };
    const appMessages = !anchor || this.#initialMessages.has(anchor) ? this.#getAppMessages() : [];
    if (!appMessages.length) return position;
    const history = this.#alignHistory(appMessages, this.#selectStoredNodes());
    return { ...position, precedingHashes: history.selectUnknownHashes() };
  }

  #addBranchIndex(node: UnstoredNode): UnstoredNode {
    const branchIndex = node.branchIndex ?? this.#findBranchIndex(node.message, node.anchorId);
    return branchIndex === node.branchIndex ? node : { ...node, branchIndex };
  }

  #findBranchIndex({ id, role }: Message, anchorId: string | null): number | undefined {
    const { tree } = this.#state;
    const fork = tree.replyForks.get(tree.get(anchorId ?? '')?.id ?? '');
    if (!fork || role === 'user') return undefined;
    const index = tree.get(id) ? fork.index : fork.branches.findIndex(([a]) => a?.id === id);
    return index < 0 ? undefined : index;
  }

  #restoreMessages(): void {
    const state = this.#state;
    const { tree } = state;
    if (state.phase !== 'open' || !(state.hasHistory || state.hasLoadFailed)) return;
    if (tree.messages === this.#mergedMessages && state.hasHistory === this.#hadHistory) return;
    this.#applyRemoteChanges();
    // What was shown after a failed load has yet to find its position in the history.
    if (state.hasHistory && !this.#hadHistory && !hasRunningTurn(state)) this.#hideMessages();
    this.#hadHistory = state.hasHistory;
    const missingNodes = this.#selectMissingNodes();
    if (missingNodes.length) insertLocalNodes(state, this.#replica, missingNodes);
    const hasDeferredNodes = missingNodes.length > 0 && isLastExchangeOpen(state);
    this.#mergedMessages = hasDeferredNodes ? undefined : tree.messages;
    for (const { message } of missingNodes) {
      const shown = tree.get(message.id);
      if (shown) this.#copies.set(message.id, { stored: message, shown });
    }
  }

  #selectMissingNodes(): LocalNode[] {
    const { tree } = this.#state;
    const storedNodes = this.#selectStoredNodes();
    const nodes = storedNodes
      .filter(({ message }) => !findCopy(tree, message))
      .filter(({ message }) => message.status !== 'streaming' || this.#restoredIds.has(message.id));
    if (!nodes.length) return nodes;
    const appMessages = this.#getAppMessages();
    // An alignment hashes every stored text, and changes nothing if no page has passed `messages`.
    if (!appMessages.length && !nodes.some(({ precedingHashes }) => precedingHashes)) return nodes;
    return this.#alignHistory(appMessages, storedNodes).omitCopies(nodes);
  }

  #alignHistory(appMessages: readonly Message[], nodes: readonly LocalNode[]): InitialHistory {
    return new InitialHistory(appMessages, nodes, this.#restoredIds, this.#state.tree);
  }

  #selectStoredNodes(): LocalNode[] {
    return [...this.#replica.nodes.values()].filter(isLocalNode).sort(compareNodes);
  }

  /** Any other initial message is from a load, which has the server's ids. */
  #getAppMessages(): Message[] {
    return [...this.#initialMessages].filter((message) => this.#isLocal(message));
  }

  #hideMessages(): void {
    const { tree } = this.#state;
    if (!this.#copies.size) return;
    const isStoredCopy = (message: Message): boolean =>
      this.#copies.get(message.id)?.shown === message && message.status !== 'streaming';
    tree.replace(tree.messages.filter((message) => !isStoredCopy(message)));
  }

  #applyRemoteChanges(): void {
    const { tree } = this.#state;
    for (const [id, { stored, shown }] of this.#copies) {
      const node = this.#replica.nodes.get(id);
      if (node?.message === stored || tree.get(id) !== shown || shown.status === 'streaming') {
        continue;
      }
      if (!isLocalNode(node)) {
        this.#copies.delete(id);
        tree.remove(id);
      } else {
        const updated = toShownMessage(node);
        this.#copies.set(id, { stored: node.message, shown: updated });
        tree.update(updated);
      }
    }
  }
}

function findLastBefore(
  messages: readonly Message[],
  end: number,
  predicate: (message: Message) => boolean,
): Message | undefined {
  return messages.findLast((message, index) => index < end && predicate(message));
}

function addReplyId(
  nodes: Map<string, UnstoredNode>,
  userMessage: Message | undefined,
  replyId: string,
): void {
  const node = userMessage && nodes.get(userMessage.id);
  if (!node || node.replyIds?.includes(replyId)) return;
  nodes.set(node.message.id, { ...node, replyIds: [...(node.replyIds ?? []), replyId] });
}
