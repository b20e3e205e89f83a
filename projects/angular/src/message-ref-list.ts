import { signal, type WritableSignal } from '@angular/core';
import type { Message } from 'turnstream';
import type { MessageRef } from './conversation-store';

interface WritableRef extends MessageRef {
  readonly message: WritableSignal<Message>;
}

/** Keeps one signal per message, and replaces the list only when the sequence of ids changes. */
export class MessageRefList {
  #writableRefs: readonly WritableRef[] = [];
  #previousMessages: readonly Message[] = [];
  readonly refs = signal<readonly MessageRef[]>(this.#writableRefs);

  update(messages: readonly Message[]): void {
    const previousMessages = this.#previousMessages;
    if (messages === previousMessages) return;
    this.#previousMessages = messages;
    let isSameOrder = messages.length === previousMessages.length;
    for (let index = 0; isSameOrder && index < messages.length; index++) {
      const message = messages[index] as Message;
      if (message === previousMessages[index]) continue;
      isSameOrder = message.id === previousMessages[index]?.id;
      if (isSameOrder) this.#writableRefs[index]?.message.set(message);
    }
    if (!isSameOrder) this.#rebuildRefs(messages);
  }

  #rebuildRefs(messages: readonly Message[]): void {
    const refsById = new Map(this.#writableRefs.map((ref) => [ref.id, ref]));
    this.#writableRefs = messages.map((message) => {
      const ref = refsById.get(message.id) ?? { id: message.id, message: signal(message) };
      ref.message.set(message);
      return ref;
    });
    this.refs.set(this.#writableRefs);
  }
}
