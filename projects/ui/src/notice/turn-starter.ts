import { Service, linkedSignal, type WritableSignal } from '@angular/core';
import type { ErrorData, Turn } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';

/**
 * Starts the components' turns. A turn that is rejected before it starts leaves the conversation's
 * state unchanged, so its error is kept here for `TsNotice`.
 */
@Service()
export class TurnStarter {
  readonly #rejections = new WeakMap<ConversationStore, WritableSignal<ErrorData | null>>();

  /** Runs `command`, and returns `false` if it has rejected its turn. */
  startTurn(
    chat: ConversationStore | undefined,
    command: (chat: ConversationStore) => Pick<Turn, 'reply$'> | undefined,
  ): boolean {
    if (!chat) return false;
    let rejection = null as ErrorData | null;
    const messages = chat.messages();
    command(chat)
      ?.reply$.subscribe({ error: (error: ErrorData) => (rejection = error) })
      .unsubscribe();
    // A turn that has started and failed at once has its message and its error in the state.
    if (chat.messages() !== messages) rejection = null;
    this.#getRejectionSignal(chat).set(rejection);
    return rejection === null;
  }

  /** Returns the last command's error, until a turn starts or ends or another conversation opens. */
  getRejection(chat: ConversationStore): ErrorData | null {
    return this.#getRejectionSignal(chat)();
  }

  #getRejectionSignal(chat: ConversationStore): WritableSignal<ErrorData | null> {
    const rejection =
      this.#rejections.get(chat) ??
      linkedSignal({
        source: () => [chat.id(), chat.busy()],
        computation: (): ErrorData | null => null,
      });
    this.#rejections.set(chat, rejection);
    return rejection;
  }
}
