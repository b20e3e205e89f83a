import { Subject, Subscription, asapScheduler, filter, observeOn, take } from 'rxjs';
import type { Agent } from '../../agent/agent';
import { isEmptyDraft } from '../../model/composer-draft';
import type { Conversation, ConversationOptions } from '../conversation';
import type { ConversationStorage } from '../storage';
import { SharedOptions, type DefaultHooks } from './shared-options';

const DEFAULT_MAX_IDLE = 50;

interface PoolEntry {
  readonly agent: Agent;
  readonly chat: Conversation;
  readonly sharedOptions: SharedOptions;
  readonly hasStorage: boolean;
  /** A caller opened it with an explicit id, and so may reopen it. */
  wasOpenedById: boolean;
  refCount: number;
  /** Active while `refCount` is 0 and a turn is still running. */
  suspendSubscription: Subscription;
}

/** A reference that keeps a conversation open until `release()` is called. */
export interface ConversationLease {
  readonly chat: Conversation;
  release(): void;
}

/** Options of {@link ConversationPool}. */
export interface ConversationPoolOptions {
  /** How many conversations without references stay in memory. Default: 50. */
  readonly maxIdle?: number | undefined;
  /** A storage for `clear()` to empty even if no conversation has used it yet. */
  readonly storage?: ConversationStorage | undefined;
  readonly open: (agent: Agent, options: ConversationOptions) => Conversation;
}

/** Reference-counted cache of an app's conversations, keyed by agent and id. */
export class ConversationPool {
  readonly cleared$ = new Subject<void>();
  readonly #options: ConversationPoolOptions;
  readonly #entries = new Set<PoolEntry>();
  /** Entries with no references and no running turns, least recently used first. */
  readonly #idleEntries = new Set<PoolEntry>();
  /** Each with the subscription to its `remoteClears$`. */
  readonly #storages = new Map<ConversationStorage, Subscription>();

  constructor(options: ConversationPoolOptions) {
    this.#options = options;
    this.#addStorage(options.storage);
  }

  acquire(
    agent: Agent,
    options: ConversationOptions,
    defaults: DefaultHooks = {},
  ): ConversationLease {
    const existingEntry = this.#findEntry(agent, options.id);
    const sharedOptions = existingEntry?.sharedOptions ?? new SharedOptions();
    // Register before opening, because a restored turn starts immediately.
    const registration = sharedOptions.register(options);
    const entry =
      existingEntry ??
      this.#openEntry(agent, { ...options, ...sharedOptions.toOptions(defaults) }, sharedOptions);
    entry.wasOpenedById ||= options.id !== undefined;
    entry.refCount++;
    entry.suspendSubscription.unsubscribe();
    if (this.#idleEntries.delete(entry)) entry.chat.resume();
    const leaseSubscription = new Subscription(() => {
      registration.unsubscribe();
      if (--entry.refCount === 0) this.#suspendWhenIdle(entry);
    });
    return { chat: entry.chat, release: () => leaseSubscription.unsubscribe() };
  }

  async clear(): Promise<void> {
    this.#discardEntries();
    await Promise.all([...this.#storages.keys()].map((storage) => storage.clear()));
  }

  /** Closes every conversation, and stops listening to other tabs. */
  destroy(): void {
    for (const entry of this.#entries) this.#closeEntry(entry);
    for (const subscription of this.#storages.values()) subscription.unsubscribe();
  }

  #discardEntries(): void {
    for (const entry of this.#entries) this.#closeEntry(entry);
    this.cleared$.next();
  }

  #addStorage(storage: ConversationStorage | undefined): void {
    if (!storage || this.#storages.has(storage)) return;
    this.#storages.set(
      storage,
      storage.remoteClears$.subscribe(() => this.#discardEntries()),
    );
  }

  /** Compares the current id, which `reset()` or the server may have changed. */
  #findEntry(agent: Agent, id: string | undefined): PoolEntry | undefined {
    if (id === undefined) return undefined;
    for (const entry of this.#entries) {
      if (entry.agent === agent && entry.chat.state.id === id) return entry;
    }
    return undefined;
  }

  #openEntry(agent: Agent, options: ConversationOptions, sharedOptions: SharedOptions): PoolEntry {
    const { storage } = options;
    const chat = this.#options.open(agent, options);
    const entry = {
      agent,
      chat,
      sharedOptions,
      hasStorage: !!storage,
      wasOpenedById: false,
      refCount: 0,
      suspendSubscription: Subscription.EMPTY,
    };
    this.#addStorage(storage);
    this.#entries.add(entry);
    return entry;
  }

  #suspendWhenIdle(entry: PoolEntry): void {
    if (!this.#entries.has(entry)) return;
    entry.suspendSubscription = entry.chat.state$
      .pipe(
        // On a route change, the next component acquires right after the previous one releases. The
        // delay avoids a reconnect.
        observeOn(asapScheduler),
        filter(() => !entry.chat.state.busy),
        take(1),
      )
      .subscribe(() => {
        entry.chat.suspend();
        this.#idleEntries.add(entry);
        this.#evictIdleEntries();
      });
  }

  #evictIdleEntries(): void {
    const evictableEntries = [...this.#idleEntries].filter(isEvictable);
    const excessCount = Math.max(
      0,
      evictableEntries.length - (this.#options.maxIdle ?? DEFAULT_MAX_IDLE),
    );
    for (const entry of evictableEntries.slice(0, excessCount)) this.#closeEntry(entry);
  }

  #closeEntry(entry: PoolEntry): void {
    this.#entries.delete(entry);
    this.#idleEntries.delete(entry);
    entry.suspendSubscription.unsubscribe();
    entry.chat.close();
  }
}

/** Whether the entry can be closed without losing data that a caller could request again. */
function isEvictable({ agent, chat, hasStorage, wasOpenedById }: PoolEntry): boolean {
  const { messages, error } = chat.state;
  const isStored = hasStorage && !error;
  if (wasOpenedById && !isStored && !isEmptyDraft(chat.composerDraft)) return false;
  const hasUnsentMessage = messages.some(({ undelivered }) => undelivered);
  if (agent.definition.history === 'server') return !hasUnsentMessage;
  return isStored || !(wasOpenedById ? messages.length : hasUnsentMessage);
}
