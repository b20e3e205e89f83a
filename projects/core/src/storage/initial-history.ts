import type { Message } from '../model/message';
import { findNextUserIndex, isDeliveredUserMessage, textOf } from '../model/messages';
import type { MessageTree } from '../state/message-tree';
import { alignSequences, type Match } from '../util/align-sequences';
import { hashText } from './format';
import { findCopy, type ExchangeHashes, type LocalNode } from './local-node';

/** Enough to outweigh a user who repeats some exchanges, without a hash for every message. */
const MAX_PRECEDING_EXCHANGE_COUNT = 10;

const hashesByMessage = /* @__PURE__ */ new WeakMap<Message, string>();

/** A user message and its reply. A greeting, or a history's latest part, starts with a reply. */
interface Exchange {
  readonly userMessage: Message | undefined;
  readonly reply: Message | undefined;
  readonly hashes: ExchangeHashes;
}

/** An exchange that the storage has, or of which it has only the hashes. */
interface KnownExchange {
  readonly node?: LocalNode;
  readonly hashes: ExchangeHashes;
}

/**
 * Relates the stored messages to the app's `messages` option, which can be any contiguous part of
 * the server's history. The app's ids are not the stored ones, so both are aligned by their texts.
 */
export class InitialHistory {
  readonly #exchanges: readonly Exchange[];
  readonly #indexesByUserHash = new Map<string, number[]>();
  readonly #knownExchanges: readonly KnownExchange[];
  /** The index in `#exchanges` of each known exchange that the app has passed. */
  readonly #copyIndexes: ReadonlyMap<KnownExchange, number>;
  readonly #restoredIds: ReadonlySet<string>;
  readonly #tree: MessageTree;

  /**
   * @param nodes - All that are stored, oldest first.
   * @param restoredIds - Of the nodes that were stored when the app passed `messages`.
   */
  constructor(
    messages: readonly Message[],
    nodes: readonly LocalNode[],
    restoredIds: ReadonlySet<string>,
    tree: MessageTree,
  ) {
    this.#restoredIds = restoredIds;
    this.#tree = tree;
    this.#exchanges = toExchanges(messages);
    for (const [index, { hashes }] of this.#exchanges.entries()) {
      const indexes = this.#indexesByUserHash.get(hashes[0]) ?? [];
      this.#indexesByUserHash.set(hashes[0], indexes);
      indexes.push(index);
    }
    this.#knownExchanges = toKnownExchanges(nodes);
    this.#copyIndexes = alignSequences(this.#knownExchanges, (known) => this.#getMatches(known));
  }

  /** The last exchanges of the app's messages that the storage knows nothing of. */
  selectUnknownHashes(): ExchangeHashes[] {
    const lastCopyIndex = [...this.#copyIndexes.values()].reduce((a, b) => Math.max(a, b), -1);
    return this.#exchanges
      .slice(lastCopyIndex + 1)
      .slice(-MAX_PRECEDING_EXCHANGE_COUNT)
      .map(({ hashes }) => hashes);
  }

  /** Omits the nodes that the app has passed, and anchors the others to the app's messages. */
  omitCopies(nodes: readonly LocalNode[]): LocalNode[] {
    /** By a stored user message's `id` and `serverId`, either of which can be an anchor. */
    const copies = new Map<string | null | undefined, Exchange>();
    const previousIds = new Map<LocalNode, string | null>();
    let previousId: string | null = null;
    for (const known of this.#knownExchanges) {
      const { node } = known;
      const copy = this.#exchanges[this.#copyIndexes.get(known) ?? -1];
      if (node) previousIds.set(node, previousId);
      if (node && copy) copies.set(node.message.id, copy).set(node.message.serverId, copy);
      previousId = (copy?.userMessage ?? node?.message ?? copy?.reply)?.id ?? previousId;
    }
    const lastExchange = this.#exchanges.at(-1);
    const lastId = (lastExchange?.userMessage ?? lastExchange?.reply)?.id;
    return nodes.flatMap((node) => {
      const { message, anchorId, precedingHashes } = node;
      const copy = copies.get(message.role === 'user' ? message.id : anchorId);
      if (message.role === 'user' ? copy?.userMessage : copy?.reply) return [];
      if (copy?.reply) return { ...node, replyIds: [copy.reply.id] };
      // Its anchor was one of another page's `messages`, which this page has under another id.
      const hasLostAnchor = precedingHashes && !this.#tree.get(anchorId ?? '');
      // Another tab has sent it since this one opened, so it follows all of the app's messages.
      if (lastId && !this.#restoredIds.has(message.id) && (hasLostAnchor || anchorId === null)) {
        return { ...node, anchorId: lastId };
      }
      const newAnchorId = hasLostAnchor
        ? previousIds.get(node)
        : copies.get(anchorId)?.userMessage?.id;
      return newAnchorId === undefined ? node : { ...node, anchorId: newAnchorId };
    });
  }

  #getMatches({ node, hashes: [userHash, replyHash] }: KnownExchange): Match[] {
    const shownMessage = node && findCopy(this.#tree, node.message);
    // A server may complete or reformat a streamed reply, but not one that it has returned before.
    // A node that is newer than the app's messages more likely repeats one of their texts.
    const allowsOtherReply = node ? this.#restoredIds.has(node.message.id) : !replyHash;
    const indexes = userHash ? (this.#indexesByUserHash.get(userHash) ?? []) : [];
    return [...(this.#indexesByUserHash.get('') ?? []), ...indexes].flatMap((index): Match[] => {
      const { userMessage, hashes } = this.#exchanges[index] as Exchange;
      // A message that the transcript has under its stored id is no other message's copy.
      if (shownMessage && userMessage && shownMessage !== userMessage) return [];
      if (replyHash && replyHash === hashes[1]) return [[index, userMessage ? 2 : 1]];
      return userMessage && allowsOtherReply ? [[index, 1]] : [];
    });
  }
}

function toExchanges(messages: readonly Message[]): Exchange[] {
  const firstUserIndex = messages.findIndex(isDeliveredUserMessage);
  const leadingReply = messages
    .slice(0, firstUserIndex < 0 ? undefined : firstUserIndex)
    .findLast(({ role }) => role === 'assistant');
  const exchanges = messages.flatMap((message, index) => {
    if (!isDeliveredUserMessage(message)) return [];
    const reply = messages
      .slice(index + 1, findNextUserIndex(messages, index + 1))
      .find(({ role }) => role === 'assistant');
    return createExchange(message, reply);
  });
  return leadingReply ? [createExchange(undefined, leadingReply), ...exchanges] : exchanges;
}

function toKnownExchanges(nodes: readonly LocalNode[]): KnownExchange[] {
  const replies = new Map(
    nodes
      .filter(({ message }) => message.role === 'assistant')
      .map(({ anchorId, message }) => [anchorId, message]),
  );
  return nodes.flatMap((node) => {
    const { message, precedingHashes = [] } = node;
    if (message.role !== 'user') return [];
    const reply = replies.get(message.serverId ?? message.id) ?? replies.get(message.id);
    const { hashes } = createExchange(message, reply);
    return [...precedingHashes.map((hashes) => ({ hashes })), { node, hashes }];
  });
}

function createExchange(userMessage: Message | undefined, reply: Message | undefined): Exchange {
  return { userMessage, reply, hashes: [hashMessage(userMessage), hashMessage(reply)] };
}

/** Ignores whitespace, because servers often trim the texts that they save. */
function hashMessage(message: Message | undefined): string {
  if (!message) return '';
  const hash = hashesByMessage.get(message) ?? hashText(textOf(message).replace(/\s+/g, ''));
  hashesByMessage.set(message, hash);
  return hash;
}
