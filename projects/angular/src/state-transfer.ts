import { isPlatformServer } from '@angular/common';
import {
  PLATFORM_ID,
  PendingTasks,
  Service,
  TransferState,
  inject,
  makeStateKey,
  type StateKey,
} from '@angular/core';
import { finalize, takeWhile } from 'rxjs';
import {
  openConversation,
  type Agent,
  type Conversation,
  type ConversationOptions,
  type ConversationState,
} from 'turnstream';

type StatesByKey = Readonly<Record<string, ConversationState | undefined>>;

const STATES_KEY: StateKey<StatesByKey> = makeStateKey('turnstream');

/** Opens conversations, and transfers their server-rendered state to the browser. */
@Service()
export class StateTransfer {
  readonly isServer = isPlatformServer(inject(PLATFORM_ID));
  readonly #transferState = inject(TransferState);
  readonly #pendingTasks = inject(PendingTasks);

  openConversation(agent: Agent, options: ConversationOptions): Conversation {
    const key = getTransferKey(agent, options);
    if (this.isServer) return this.#openOnServer(agent, options, key);
    const state = key === undefined ? undefined : this.#transferState.get(STATES_KEY, {})[key];
    // Use the transferred state once: it is stale when the conversation is reopened.
    if (key !== undefined && state) this.#setState(key, undefined);
    return openConversation(agent, { state, ...options });
  }

  clear(): void {
    this.#transferState.remove(STATES_KEY);
  }

  #openOnServer(agent: Agent, options: ConversationOptions, key: string | undefined): Conversation {
    const chat = openConversation(agent, {
      ...options,
      live: false,
      reconnect: false,
      storage: undefined,
    });
    chat.state$
      .pipe(
        takeWhile(({ connection }) => connection === 'connecting' || connection === 'live', true),
        finalize(this.#pendingTasks.add()),
      )
      .subscribe((state) => {
        const isLoaded = state.connection === 'idle' || state.connection === 'absent';
        if (key !== undefined && isLoaded) this.#setState(key, state);
      });
    return chat;
  }

  #setState(key: string, state: ConversationState | undefined): void {
    this.#transferState.set(STATES_KEY, {
      ...this.#transferState.get(STATES_KEY, {}),
      [key]: state,
    });
  }
}

/**
 * Returns `undefined` if the state is not transferable. A query string in `endpoint` may contain an
 * API key, which must not be serialized into the HTML.
 */
function getTransferKey(
  { connection: { endpoint }, definition }: Agent,
  { id, loadMessages }: ConversationOptions,
): string | undefined {
  const isLoaded = definition.history === 'server' || !!loadMessages;
  const isTransferable = id !== undefined && isLoaded && !endpoint.includes('?');
  return isTransferable ? `${endpoint} ${id}` : undefined;
}
