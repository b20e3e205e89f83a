import { signal } from '@angular/core';
import {
  AbstractChat,
  DefaultChatTransport,
  type ChatState,
  type ChatTransport,
  type UIMessage,
} from 'ai';
import { ENDPOINT, type Fixture } from './fixture.ts';

/** `AbstractChat` from `ai`, with its messages in an Angular signal, as an app would implement it. */
export class SignalChat extends AbstractChat<UIMessage> {
  constructor(
    { fetch, history }: Pick<Fixture, 'fetch' | 'history'>,
    Transport: new (options: {
      api: string;
      fetch: Fixture['fetch'];
    }) => ChatTransport<UIMessage> = DefaultChatTransport,
  ) {
    const messages = signal<UIMessage[]>(
      history.map(({ id, role, content }) => ({
        id,
        role,
        parts: [{ type: 'text', text: content }],
      })),
    );
    const state: ChatState<UIMessage> = {
      status: 'ready',
      error: undefined,
      get messages() {
        return messages();
      },
      set messages(nextMessages) {
        messages.set(nextMessages);
      },
      pushMessage: (message) => messages.update((current) => [...current, message]),
      popMessage: () => messages.update((current) => current.slice(0, -1)),
      // `AbstractChat` mutates `message`, so an OnPush view needs a copy to detect the change.
      replaceMessage: (index, message) =>
        messages.update((current) => current.with(index, { ...message })),
      snapshot: (value) => structuredClone(value),
    };
    super({ state, transport: new Transport({ api: ENDPOINT, fetch }) });
  }
}
