import { DestroyRef, Injector, NgZone, effect, inject, untracked } from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import {
  BehaviorSubject,
  EMPTY,
  Subject,
  catchError,
  identity,
  of,
  switchMap,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import {
  initialState,
  reduceToState,
  type Agent,
  type AgentEvent,
  type Conversation,
  type ConversationState,
  type ConversationStorage,
} from 'turnstream';
import { EMPTY_COMPOSER_DRAFT } from 'turnstream/internal';
import type { AgentRef } from './agent-ref';
import { TURNSTREAM_CONFIG } from './config';
import { CONVERSATION_POOL } from './conversation-pool';
import { StateTransfer } from './state-transfer';
import { acquireConversation } from './acquire-conversation';
import { commitStream } from './commit-stream';
import { NewConversationDrafts } from './new-conversation-drafts';
import type { ConversationStoreOptions } from './options';
import { readReactive } from './read-reactive';
import { throttleStreaming } from './throttle-streaming';
import { resolveAgent } from './resolve-agent';

interface StateSource<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
> {
  readonly chat?: Conversation<Event, Extra, Options, Native>;
  readonly state$: Observable<ConversationState<Extra>>;
}

/** Acquires the conversation selected by a store's options, until the injector is destroyed. */
export class ConversationBinding<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
> {
  readonly #options: ConversationStoreOptions<Event, Extra, Options, Native>;
  readonly #storage: ConversationStorage | undefined;
  readonly #injector = inject(Injector);
  readonly #destroyRef = inject(DestroyRef);
  readonly #zone = inject(NgZone);
  readonly #isServer = inject(StateTransfer).isServer;
  readonly #newConversationDrafts = inject(NewConversationDrafts);
  readonly #source$ = new BehaviorSubject<StateSource<Event, Extra, Options, Native>>({
    state$: EMPTY,
  });
  readonly #stop$ = new Subject<void>();
  /** The conversation's state when `connect()` took over, and the connected stream's latest. */
  #connected:
    { readonly base: ConversationState<Extra>; latest: ConversationState<Extra> } | undefined;
  /** `options.messages` is the history of this id alone. */
  #firstTarget: { readonly id: string | undefined } | undefined;
  #acquired:
    | {
        readonly agent: Agent<Event, Extra, Options, Native>;
        readonly id: string | undefined;
        readonly chat: Conversation<Event, Extra, Options, Native>;
      }
    | undefined;

  /** The state to render. In the browser, streaming updates are throttled. */
  readonly state$ = this.#source$.pipe(
    switchMap(({ state$ }) => state$.pipe(this.#isServer ? identity : throttleStreaming())),
  );

  /** It follows the conversation also while a stream is connected, and is empty after `close()`. */
  readonly composerDraft$ = this.#source$.pipe(
    switchMap(() => this.#acquired?.chat.composerDraft$ ?? of(EMPTY_COMPOSER_DRAFT)),
  );

  constructor(options: ConversationStoreOptions<Event, Extra, Options, Native>) {
    this.#options = options;
    this.#storage = options.storage ?? inject(TURNSTREAM_CONFIG).storage;
    this.#destroyRef.onDestroy(() => {
      this.#releaseConversation();
      this.#source$.next({ state$: EMPTY });
      this.#source$.complete();
    });
    // The store stays empty until its next use: reopening now would load the conversation with the
    // credentials of the user who logged out.
    inject(CONVERSATION_POOL)
      .cleared$.pipe(takeUntilDestroyed())
      .subscribe(() => this.close());
  }

  /** Opens the conversation once `id` and `agent` are readable, and again when either changes. */
  start(): void {
    const { id, agent } = this.#options;
    if (typeof id !== 'function' && typeof agent !== 'function') {
      return void this.activateConversation();
    }
    effect(() => {
      const target = [readReactive(id), readReactive(agent)] as const;
      untracked(() => this.#acquireConversation(...target));
    });
  }

  /** Creates the state used before the conversation is open. */
  createEmptyState(): ConversationState<Extra> {
    const { agent } = this.#options;
    const knownAgent =
      this.#acquired?.agent ??
      (typeof agent === 'function' ? undefined : resolveAgent(this.#injector, agent));
    return initialState(knownAgent ?? { definition: { history: 'server' } });
  }

  /** Selects an Observable of the current conversation, and switches when the id changes. */
  selectStream<T>(
    selector: (chat: Conversation<Event, Extra, Options, Native>) => Observable<T>,
  ): Observable<T> {
    return this.#source$.pipe(switchMap(({ chat }) => (chat ? selector(chat) : EMPTY)));
  }

  /** Returns the conversation for the current `id` and `agent`, even before the effect has run. */
  getConversation(): Conversation<Event, Extra, Options, Native> {
    return untracked(() =>
      this.#acquireConversation(readReactive(this.#options.id), readReactive(this.#options.agent)),
    );
  }

  /**
   * Returns the conversation for a command, and makes it the state source in place of any stream
   * passed to `connect()`.
   */
  activateConversation(): Conversation<Event, Extra, Options, Native> {
    const chat = this.getConversation();
    if (this.#source$.value.chat === chat) return chat;
    this.#commitConnectedStream();
    this.#setSource({ chat, state$: chat.state$ });
    return chat;
  }

  connect(events$: Observable<Event>): void {
    if (this.#destroyRef.destroyed) return;
    const { state } = this.getConversation();
    const agent = this.#acquired?.agent as Agent<Event, Extra>;
    this.#stop$.next();
    const connected = (this.#connected ??= { base: state, latest: state });
    const state$ = events$.pipe(
      takeUntil(this.#stop$),
      reduceToState(agent, connected.latest),
      tap((latest) => (connected.latest = latest)),
      // The last emitted state already contains the error.
      catchError(() => EMPTY),
    );
    this.#setSource({ state$ });
  }

  stop(): Promise<void> {
    const isStreamConnected = this.#acquired && !this.#source$.value.chat;
    if (!isStreamConnected) return this.activateConversation().stop();
    this.#stop$.next();
    return Promise.resolve();
  }

  close(): void {
    const state$ = of({ ...this.createEmptyState(), connection: 'closed' as const });
    this.#releaseConversation();
    this.#setSource({ state$ });
  }

  #acquireConversation(
    requestedId: string | null | undefined,
    agentRef: AgentRef<Event, Extra, Options, Native> | undefined,
  ): Conversation<Event, Extra, Options, Native> {
    const id = requestedId ?? undefined;
    const agent = resolveAgent(this.#injector, agentRef);
    const previous = this.#acquired;
    if (previous?.agent === agent && previous.id === id) return previous.chat;
    this.#commitConnectedStream();
    this.#saveNewConversationDraft();
    const messages = (this.#firstTarget ??= { id }).id === id ? this.#options.messages : undefined;
    const chat = acquireConversation(this.#injector, { ...this.#options, agent, id, messages });
    this.#acquired = { agent, id, chat };
    this.#newConversationDrafts.restoreDraft(agent, this.#storage, id, chat);
    previous?.chat.close();
    this.#setSource({ chat, state$: chat.state$ });
    // A command on a destroyed store continues in the background, and nothing else would release
    // the conversation.
    if (this.#destroyRef.destroyed) this.#releaseConversation();
    return chat;
  }

  /** Ends the connected stream, and keeps its messages in the conversation. */
  #commitConnectedStream(): void {
    const [connected, acquired] = [this.#connected, this.#acquired];
    if (!connected) return;
    this.#connected = undefined;
    this.#stop$.next();
    if (!acquired) return;
    const { chat, agent } = acquired;
    commitStream(chat, agent.definition.history, connected.base, connected.latest);
  }

  #saveNewConversationDraft(): void {
    const acquired = this.#acquired;
    if (!acquired || acquired.id !== undefined) return;
    this.#newConversationDrafts.saveDraft(acquired.agent, this.#storage, acquired.chat);
  }

  #setSource(source: StateSource<Event, Extra, Options, Native>): void {
    this.#zone.runOutsideAngular(() => this.#source$.next(source));
  }

  #releaseConversation(): void {
    this.#commitConnectedStream();
    this.#saveNewConversationDraft();
    this.#acquired?.chat.close();
    this.#acquired = undefined;
  }
}
