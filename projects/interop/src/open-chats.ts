/* Opens and observes conversations with a server that streams `LONG_REPLY`. */
import {
  openConversation,
  textOf,
  type Agent,
  type Conversation,
  type ConversationOptions,
  type ConversationState,
} from 'turnstream';
import { waitUntil } from '../../core/test/helpers.ts';

export const TIMEOUT_MS = 30_000;

/** The conversations of one suite, which it closes together. */
export class OpenChats {
  readonly #chats: Conversation[] = [];

  open(agent: Agent, options: ConversationOptions): Conversation {
    const reconnect = { initialDelayMs: 20, maxDelayMs: 50 };
    const chat: Conversation = openConversation(agent, { reconnect, ...options });
    this.#chats.push(chat);
    return chat;
  }

  closeAll(): void {
    for (const chat of this.#chats) chat.close();
  }
}

export function getTexts({ state }: Conversation): string[] {
  return state.messages.map((message) => textOf(message));
}

export function waitForState(
  chat: Conversation,
  predicate: (state: ConversationState) => unknown,
): Promise<ConversationState> {
  return waitUntil(chat.state$, predicate, TIMEOUT_MS);
}

/** Resolves once the last message has the first deltas of `LONG_REPLY`. */
export function waitForText(chat: Conversation): Promise<ConversationState> {
  return waitForState(chat, ({ messages }) => textOf(messages.slice(-1)).includes('wörd3'));
}

export function waitForIdle(chat: Conversation): Promise<ConversationState> {
  return waitForState(chat, ({ busy, connection }) => !busy && connection === 'idle');
}
