import { DestroyRef, Injector, NgZone, effect, inject, untracked } from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import { BehaviorSubject, of, switchMap } from 'rxjs';
import {
  openConversationList,
  type Agent,
  type ConversationList,
  type ConversationListState,
} from 'turnstream';
import { TURNSTREAM_CONFIG } from './config';
import type { ConversationListStoreOptions } from './conversation-list-store';
import { CONVERSATION_POOL } from './conversation-pool';
import { readReactive } from './read-reactive';
import { resolveAgent } from './resolve-agent';
import { StateTransfer } from './state-transfer';

const EMPTY_LIST: ConversationListState = {
  items: [],
  hasMore: false,
  loading: false,
  error: null,
  canRename: false,
  canDelete: false,
};

/** The state before the list is open, which is also what the server renders. */
export const LOADING_LIST: ConversationListState = { ...EMPTY_LIST, loading: true };

/** Keeps the list of a store's current agent open, until the injector is destroyed. */
export class ConversationListBinding {
  readonly #options: ConversationListStoreOptions;
  readonly #storage;
  readonly #injector = inject(Injector);
  readonly #destroyRef = inject(DestroyRef);
  readonly #zone = inject(NgZone);
  readonly #isServer = inject(StateTransfer).isServer;
  readonly #source$ = new BehaviorSubject(of(LOADING_LIST));
  #opened: { readonly agent: Agent; readonly list: ConversationList } | undefined;

  readonly state$ = this.#source$.pipe(switchMap((state$) => state$));

  constructor(options: ConversationListStoreOptions) {
    this.#options = options;
    this.#storage = options.storage ?? inject(TURNSTREAM_CONFIG).storage;
    this.#destroyRef.onDestroy(() => this.#closeList());
    // A storage empties its lists itself. Any other list stays empty until its next command.
    if (!this.#storage) {
      inject(CONVERSATION_POOL)
        .cleared$.pipe(takeUntilDestroyed())
        .subscribe(() => this.#closeList());
    }
    effect(() => {
      readReactive(options.agent);
      void this.runCommand(() => Promise.resolve());
    });
  }

  /** Runs `command` outside the Angular zone. On the server and after destruction, it does nothing. */
  runCommand(command: (list: ConversationList) => Promise<void>): Promise<void> {
    if (this.#isServer || this.#destroyRef.destroyed) return Promise.resolve();
    return this.#zone.runOutsideAngular(() => untracked(() => command(this.#getList())));
  }

  #getList(): ConversationList {
    const agent = resolveAgent(this.#injector, readReactive(this.#options.agent));
    if (this.#opened?.agent === agent) return this.#opened.list;
    this.#opened?.list.close();
    const list = openConversationList(agent, { ...this.#options, storage: this.#storage });
    this.#opened = { agent, list };
    this.#source$.next(list.state$);
    return list;
  }

  #closeList(): void {
    this.#opened?.list.close();
    this.#opened = undefined;
    this.#source$.next(of(EMPTY_LIST));
  }
}
