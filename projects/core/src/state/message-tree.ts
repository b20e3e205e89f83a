import type { Message } from '../model/message';
import { findNextUserIndex, isOutgoing } from '../model/messages';
import { Transcript } from './transcript';

/** Sibling messages, oldest first, each with the path last shown below it. */
export interface Fork {
  /** The entry at `index` is unused, because the active branch is part of the enclosing path. */
  readonly branches: readonly (readonly Message[])[];
  readonly index: number;
}

/**
 * A transcript whose messages are the active path of a tree, so a token costs the same with
 * branches as without. Forks are keyed by user messages, whose ids outlast retries and replays.
 */
export class MessageTree extends Transcript {
  /** By the id of the selected user message. */
  readonly userForks = new Map<string, Fork>();
  /** By the id of the user message that the replies answer. */
  readonly replyForks = new Map<string, Fork>();
  /** The first of `messages` that has changed since a reader reset this, or -1 after a removal. */
  firstChangedIndex = -1;
  readonly #annotations = new WeakMap<Fork, readonly [source: Message, copy: Message]>();

  /** A history can include messages of other branches, and no id may be in the tree twice. */
  override reconcile(history: readonly Message[]): void {
    super.reconcile(history);
    this.#removeDuplicates();
  }

  /** Replaces the active path. A fork stays only if its active message does. */
  setPath(messages: readonly Message[]): void {
    const ids = new Set(messages.map(({ id }) => id));
    for (const id of this.replyForks.keys()) {
      const index = this.getIndex(id);
      if (index >= 0 && !ids.has(this.messages[index + 1]?.id ?? '')) this.replyForks.delete(id);
    }
    this.outbox = [];
    this.replace(messages);
    this.#removeDuplicates();
  }

  /** The first message of each branch at this message, which is itself among them. */
  getSiblings(message: Message): Message[] {
    const branches = this.#getFork(message.id)?.branches ?? [[]];
    return branches.map(([first]) => first ?? message);
  }

  /** Deactivates this message and all that follows it. The next message becomes its sibling. */
  addBranch(messageId: string, nextUserMessageId?: string): void {
    this.#moveToPath(messageId);
    const { branches, index } = this.#getFork(messageId) ?? { branches: [[]], index: 0 };
    const fork = { branches: [...branches, []], index };
    this.#switchBranch(messageId, fork, branches.length, nextUserMessageId);
  }

  selectBranch(messageId: string, index: number): void {
    this.#moveToPath(messageId);
    const fork = this.#getFork(messageId);
    if (fork && fork.index !== index) this.#switchBranch(messageId, fork, index);
  }

  /** Deletes the active reply to a user message, and selects the one that starts with `branchId`. */
  restoreReply(userMessageId: string, branchId: string): void {
    const fork = this.replyForks.get(userMessageId);
    const index = fork?.branches.findIndex(([first]) => first?.id === branchId) ?? -1;
    if (!fork || index < 0) return;
    const start = this.getIndex(userMessageId) + 1;
    this.replyForks.set(userMessageId, this.#deleteActiveBranch(start, fork, index));
  }

  /** Removes a user message. Its siblings stay reachable. */
  removeUserMessage(id: string): void {
    const fork = this.userForks.get(id);
    if (fork) this.#moveToPath(id);
    const index = this.getIndex(id);
    const next = this.messages[index + 1];
    this.userForks.delete(id);
    if (!fork || index < 0) return this.remove(id);
    if (next) {
      const nextFork = this.userForks.get(next.id);
      const nextSiblings = nextFork?.branches.toSpliced(nextFork.index, 1) ?? [];
      this.userForks.set(next.id, { ...fork, branches: [...fork.branches, ...nextSiblings] });
      return this.remove(id);
    }
    const remaining = this.#deleteActiveBranch(index, fork, fork.index ? fork.index - 1 : 1);
    this.userForks.set((this.messages[index] as Message).id, remaining);
  }

  /** Moves the messages from `index` on to the start of the outbox. */
  moveToOutbox(index: number): void {
    if (index < 0 || index >= this.messages.length) return;
    const tail = this.messages.slice(index);
    this.replace(this.messages.slice(0, index));
    this.outbox = [...tail, ...this.outbox];
  }

  /** Makes a user message and its reply the end of `messages`, where a run appends. */
  focusExchange(userMessageId: string): void {
    const index = this.getIndex(userMessageId);
    if (index >= 0) return this.moveToOutbox(findNextUserIndex(this.messages, index + 1));
    const { outbox } = this;
    const start = outbox.findIndex(({ id }) => id === userMessageId);
    if (start < 0) return;
    for (const message of outbox.slice(start, findNextUserIndex(outbox, start + 1))) {
      this.put(message);
    }
  }

  protected override invalidate(index = this.messages.length): void {
    if (index < this.firstChangedIndex) this.firstChangedIndex = index;
    super.invalidate();
  }

  /** Only published copies have `branch`, so it is never stored, sent or stale. */
  protected override copyMessages(): Message[] {
    const messages = super.copyMessages();
    for (const [id, fork] of this.userForks) this.#annotate(messages, this.#findIndex(id), fork);
    for (const [id, fork] of this.replyForks) {
      const index = this.#findIndex(id) + 1;
      if (index && messages[index]?.role !== 'user') this.#annotate(messages, index, fork);
    }
    return messages;
  }

  /** While a history loads, a message that has ended is still in the outbox. */
  #moveToPath(id: string): void {
    if (this.getIndex(id) < 0) this.flushOutbox(this.outbox.length);
  }

  #removeDuplicates(): void {
    for (const forks of [this.userForks, this.replyForks]) {
      for (const [key, fork] of forks) {
        const branches = fork.branches.map((branch) =>
          branch.filter(({ id }) => this.messages[this.getIndex(id)]?.id !== id),
        );
        const active = branches[fork.index] ?? [];
        // What remains of a branch must still start with the role of its siblings.
        const remaining = branches.filter(
          (branch, index) =>
            branch === active || branch[0]?.role === fork.branches[index]?.[0]?.role,
        );
        if (branches.flat().length === fork.branches.flat().length) continue;
        forks.set(key, { branches: remaining, index: remaining.indexOf(active) });
      }
    }
  }

  #findIndex(id: string): number {
    const outboxIndex = this.outbox.findIndex((message) => message.id === id);
    return outboxIndex < 0 ? this.getIndex(id) : this.messages.length + outboxIndex;
  }

  #annotate(messages: Message[], index: number, fork: Fork): void {
    const source = messages[index];
    const count = fork.branches.length;
    if (!source || count < 2) return;
    let annotation = this.#annotations.get(fork);
    if (annotation?.[0] !== source) {
      annotation = [source, { ...source, branch: { index: fork.index, count } }];
      this.#annotations.set(fork, annotation);
    }
    messages[index] = annotation[1];
  }

  #getFork(messageId: string): Fork | undefined {
    const index = this.getIndex(messageId);
    return this.messages[index]?.role === 'user'
      ? this.userForks.get(messageId)
      : this.replyForks.get(this.messages[index - 1]?.id ?? '');
  }

  #switchBranch(messageId: string, fork: Fork, index: number, newId = ''): void {
    const start = this.getIndex(messageId);
    const head = this.messages.slice(0, start);
    const [first, ...rest] = this.messages.slice(start) as [Message, ...Message[]];
    // A message that waits to be sent follows whichever branch is active.
    const tail = [first, ...rest.filter((message) => !isOutgoing(message))];
    this.outbox = [...rest.filter(isOutgoing), ...this.outbox];
    for (const { id } of tail) this.reservedIds.add(id);
    const target = fork.branches[index] ?? [];
    const switched = { branches: fork.branches.with(fork.index, tail).with(index, []), index };
    if (first.role === 'user') {
      this.userForks.delete(messageId);
      this.userForks.set(target[0]?.id ?? newId, switched);
    } else {
      this.replyForks.set(head.at(-1)?.id ?? '', switched);
    }
    this.replace([...head, ...target]);
  }

  #deleteActiveBranch(start: number, fork: Fork, nextIndex: number): Fork {
    this.replace([...this.messages.slice(0, start), ...(fork.branches[nextIndex] ?? [])]);
    return {
      branches: fork.branches.with(nextIndex, []).toSpliced(fork.index, 1),
      index: nextIndex > fork.index ? nextIndex - 1 : nextIndex,
    };
  }
}
