import type { Message, Part } from '../model/message';
import { isOutgoing } from '../model/messages';
import { isJsonEqual } from '../util/json';
import { PartIndex, type PartLocation } from './part-index';
import { PartsEditor } from './parts-editor';

/** The ordered messages, found by id in constant time and copied only when they are published. */
export class Transcript {
  /** A new array after each `replace` and `prepend`, and otherwise changed in place. */
  messages: Message[] = [];
  /** Rendered after `messages`, so that a reply grows above them. */
  outbox: readonly Message[] = [];
  /** Of `messages`, so that a request need not search a long history for them. */
  readonly undeliveredIds = new Set<string>();
  /** Every id that has been on an inactive branch, and so cannot be given to a new message. */
  readonly reservedIds = new Set<string>();
  /** Indexes are stored minus this count, so that `prepend` need not update them. */
  prependedCount = 0;
  readonly #indexes = new Map<string, number>();
  #partIndex = new PartIndex(this);
  #editor: PartsEditor | undefined;
  #published: readonly Message[] | undefined;

  constructor(initialMessages: readonly Message[]) {
    const end = initialMessages.findLastIndex((message) => !isOutgoing(message)) + 1;
    this.replace(initialMessages.slice(0, end));
    this.outbox = initialMessages.slice(end);
    this.#published = initialMessages;
  }

  publish(): readonly Message[] {
    this.#editor = undefined;
    return (this.#published ??= this.copyMessages());
  }

  get(id: string): Message | undefined {
    const index = this.getIndex(id);
    return index < 0 ? this.outbox.find((message) => message.id === id) : this.messages[index];
  }

  /** The index in `messages`, or -1. */
  getIndex(id: string): number {
    const storedIndex = this.#indexes.get(id);
    return storedIndex === undefined ? -1 : storedIndex + this.prependedCount;
  }

  /** The messages after the one with this id, without the outbox. */
  getMessagesAfter(id: string): Message[] {
    const index = this.getIndex(id);
    return index < 0 ? [] : this.messages.slice(index + 1);
  }

  /** Finds the newest part of this type with this id, in one message or in any. */
  locatePart<Type extends Part['type']>(
    type: Type,
    id: string,
    messageId?: string,
  ): PartLocation<Type> | undefined {
    if (messageId === undefined) return this.#partIndex.find(type, id);
    const index = this.getIndex(messageId);
    return index < 0 ? undefined : this.#partIndex.find(type, id, index);
  }

  edit(id: string): PartsEditor | undefined {
    const index = this.getIndex(id);
    return index < 0 ? undefined : this.editAt(index);
  }

  /** Copies a message for a change to its parts, once however many deltas a burst holds. */
  editAt(index: number): PartsEditor {
    if (this.#editor?.messageIndex === index) return this.#editor;
    this.invalidate(index);
    this.#editor = new PartsEditor(this.messages[index] as Message, index, this.#partIndex);
    this.messages[index] = this.#editor.message;
    return this.#editor;
  }

  /** Replaces the message with this id, or appends it. One from the outbox keeps its order. */
  put(message: Message): void {
    const outboxIndex = this.outbox.findIndex(({ id }) => id === message.id);
    if (outboxIndex >= 0) {
      this.flushOutbox(outboxIndex);
      this.#removeFromOutbox(message.id);
    }
    const index = this.getIndex(message.id);
    this.#setAt(index < 0 ? this.messages.length : index, message);
  }

  /** Replaces each message that is in the outbox, and moves any other to the outbox's end. */
  enqueue(messages: readonly Message[]): void {
    const outbox = new Map(this.outbox.map((message) => [message.id, message]));
    for (const message of messages) {
      if (!outbox.has(message.id)) this.remove(message.id);
      outbox.set(message.id, message);
    }
    this.outbox = [...outbox.values()];
    this.invalidate();
  }

  /** Appends the messages before `end` in the outbox that no longer wait to be sent. */
  flushOutbox(end: number): void {
    if (!end) return;
    const leading = this.outbox.slice(0, end);
    this.outbox = [...leading.filter(isOutgoing), ...this.outbox.slice(end)];
    for (const message of leading) {
      if (!isOutgoing(message)) this.#setAt(this.messages.length, message);
    }
  }

  /** Replaces a message wherever it is. */
  update(message: Message): void {
    if (this.getIndex(message.id) >= 0) this.put(message);
    else this.enqueue([message]);
  }

  remove(id: string): void {
    if (!this.get(id)) return;
    this.invalidate(-1);
    this.#removeFromOutbox(id);
    const index = this.getIndex(id);
    if (index >= 0) this.replace(this.messages.toSpliced(index, 1));
  }

  replace(messages: readonly Message[]): void {
    this.messages = [];
    this.#partIndex = new PartIndex(this);
    this.#indexes.clear();
    this.undeliveredIds.clear();
    this.invalidate(-1);
    for (const message of messages) this.put(message);
  }

  /** Inserts messages with unused ids at the start. It indexes only those. */
  prepend(messages: readonly Message[]): void {
    this.messages = messages.concat(this.messages);
    this.prependedCount += messages.length;
    messages.forEach((message, index) => this.#setAt(index, message, []));
  }

  /** Applies the server's history. Local ids, unchanged objects and undelivered messages stay. */
  reconcile(history: readonly Message[]): void {
    const merged = history.map((message) => {
      const local = this.get(message.id);
      if (!local) return message;
      const renamed =
        local.id === message.id ? message : { ...message, id: local.id, serverId: message.id };
      const updated = inheritCreatedAt(renamed, local);
      return isJsonEqual(local, updated) ? local : updated;
    });
    const mergedIds = new Set(merged.map(({ id }) => id));
    const undelivered = this.messages.filter(
      (message) => message.undelivered && !mergedIds.has(message.id),
    );
    this.replace([...merged, ...undelivered]);
  }

  /** @param _index - The first of `messages` that has changed, if any, or -1 after a removal. */
  protected invalidate(_index?: number): void {
    this.#published = this.#editor = undefined;
  }

  protected copyMessages(): Message[] {
    return this.outbox.length ? this.messages.concat(this.outbox) : this.messages.slice();
  }

  #setAt(index: number, message: Message, previousParts = this.messages[index]?.parts): void {
    if (message.parts !== previousParts) {
      message.parts.forEach((part, partIndex) => {
        if (part !== previousParts?.[partIndex]) this.#partIndex.add(part, index, partIndex);
      });
    }
    this.messages[index] = message;
    this.#indexes.set(message.id, index - this.prependedCount);
    if (message.undelivered) this.undeliveredIds.add(message.id);
    else this.undeliveredIds.delete(message.id);
    if (message.serverId) this.#indexes.set(message.serverId, index - this.prependedCount);
    this.invalidate(index);
  }

  #removeFromOutbox(id: string): void {
    if (!this.outbox.length) return;
    this.outbox = this.outbox.filter((message) => message.id !== id);
    this.invalidate();
  }
}

/** Keeps the time of the previous copy where the new one has none. */
export function inheritCreatedAt(
  message: Message,
  { createdAt }: Pick<Message, 'createdAt'>,
): Message {
  return createdAt === undefined || 'createdAt' in message ? message : { ...message, createdAt };
}
