import { EMPTY, catchError, filter, ignoreElements, type Observable } from 'rxjs';
import type { StorageHost } from '../conversation/storage';
import type { Store } from '../conversation/store/store';
import { createId } from '../util/create-id';
import type { StorageBackend } from './backend';
import { getKey, getScope } from './format';
import type { StorageContext } from './storage-context';
import { toStorageError } from './storage-error';
import type { TabMessage, TabPayload } from './tab-channel';

/** One open conversation's access to a storage: its key, its tab messages and the job queue. */
export class EntryContext {
  /** Identifies this conversation to the other tabs. */
  readonly ownerId = createId();
  readonly backend: StorageBackend;
  readonly store: Store;
  /** The key of a conversation that has no id yet, and the prefix of every other. */
  readonly scope: string;
  /** The messages of other senders about this conversation, or about the complete storage. */
  readonly messages$: Observable<TabMessage>;
  /** Where the draft that this conversation shows is stored. */
  storedDraftKey: string;
  readonly #context: StorageContext;
  readonly #initialClearCount: number;

  constructor(context: StorageContext, { agent, store, cause }: StorageHost) {
    this.backend = context.backend;
    this.store = store;
    this.scope = getScope(context.prefix, agent);
    this.#context = context;
    this.#initialClearCount = context.channel.clearCount;
    this.storedDraftKey = this.getDraftKey();
    // Whether the app has chosen the id is known only when the conversation starts to open.
    if (cause === 'open' || store.state.definition.history === 'server') {
      context.generatedKeys.add(this.getKey());
    }
    this.messages$ = context.channel.messages$.pipe(
      filter(
        ({ senderId, type, key }) =>
          senderId !== this.ownerId &&
          (type === 'cleared' ||
            (type === 'draftChanged' && key === this.storedDraftKey) ||
            (this.hasId() && key === this.getKey())),
      ),
    );
  }

  hasId(): boolean {
    return this.store.state.draft.snapshot().id !== null;
  }

  getKey(): string {
    return getKey(this.scope, this.store.state.draft.snapshot().id ?? '');
  }

  /** Conversations without an id share `getKey()`, but each has its own draft. */
  getDraftKey(): string {
    return this.hasId() ? this.getKey() : getKey(this.scope, this.ownerId);
  }

  /** Whether the conversation has no id, or a generated one and no user message. */
  isNew(): boolean {
    const { id, messages } = this.store.state.draft.snapshot();
    return id === null || (this.isIdGenerated() && !messages.some(({ role }) => role === 'user'));
  }

  /** Whether the conversation was opened without an id, so that the app may be unable to reopen it. */
  isIdGenerated(): boolean {
    return this.#context.generatedKeys.has(this.getKey());
  }

  markIdChosen(): void {
    this.#context.generatedKeys.delete(this.getKey());
  }

  /** Whether `clear()` has been called, in any tab, since this conversation opened. */
  isCleared(): boolean {
    return this.#context.channel.clearCount > this.#initialClearCount;
  }

  hasTabChannel(): boolean {
    return this.#context.channel.isEnabled();
  }

  receivesClears(): boolean {
    return this.#context.channel.carriesClears();
  }

  skipLock(): void {
    this.#context.skipLock();
  }

  post(payload: TabPayload, key = this.getKey()): void {
    // A write that ends after a logout must not make the lists load again.
    if (this.isCleared()) return;
    this.#context.channel.post({ ...payload, key, senderId: this.ownerId });
  }

  /** Runs `job$` after the storage's earlier jobs, and reports its error. The result never errors. */
  enqueueJob(job$: Observable<unknown>): Observable<never> {
    return this.#context.enqueueJob(() => this.reportErrors(job$));
  }

  reportErrors(job$: Observable<unknown>): Observable<never> {
    return job$.pipe(
      ignoreElements(),
      catchError((error: unknown) => {
        this.reportError(error);
        return EMPTY;
      }),
    );
  }

  reportError(error: unknown): void {
    // A turn's own error takes precedence.
    if (this.store.getSnapshot().error) return;
    this.store.dispatch({ type: 'errorReported', error: toStorageError(error) });
  }
}
