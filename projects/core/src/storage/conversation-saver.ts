import { EMPTY, concat, defer, merge, type Observable } from 'rxjs';
import { isStreamError } from '../errors/stream-error';
import { isEmptyDraft } from '../model/composer-draft';
import type { AttributeSynchronizer } from './attribute-synchronizer';
import type { ChangeTracker } from './change-tracker';
import { ChangeWriter } from './change-writer';
import type { EntryContext } from './entry-context';
import { RecentActivity } from './recent-activity';
import {
  NO_CHANGE,
  Replica,
  combineChanges,
  isEmptyChange,
  type Change,
  type StoredState,
} from './replica';
import type { TabCoordinator } from './tab-coordinator';

/** Passes a conversation's changes to the replica, the other tabs and the backend. */
export class ConversationSaver {
  readonly writer: ChangeWriter;
  readonly recent = new RecentActivity();
  /** Why the stored entry is unreadable. While it is set, nothing is written over that entry. */
  readError: unknown;
  readonly #entry: EntryContext;
  readonly #replica: Replica;
  readonly #tracker: ChangeTracker;
  readonly #attributes: AttributeSynchronizer;
  readonly #tabs: TabCoordinator;

  constructor(
    entry: EntryContext,
    replica: Replica,
    tracker: ChangeTracker,
    attributes: AttributeSynchronizer,
    tabs: TabCoordinator,
  ) {
    this.writer = new ChangeWriter(entry, replica);
    this.#entry = entry;
    this.#replica = replica;
    this.#tracker = tracker;
    this.#attributes = attributes;
    this.#tabs = tabs;
  }

  /** A `StreamError` is about the entry's content, which another read would not change. */
  canRetryRead(): boolean {
    return !!this.readError && !isStreamError(this.readError);
  }

  /** Moves the conversation's latest change to the replica, the other tabs and the next write. */
  collectChange(): void {
    // Until the server assigns an id, only the draft is kept, for the next new conversation.
    if (!this.#entry.hasId()) return;
    const change = this.#tracker.takeChange();
    if (isEmptyChange(change)) return;
    this.writer.applyChange(change);
    this.broadcastChange(change);
  }

  broadcastChange(change: Change): void {
    if (!this.#tabs.isLive || isEmptyChange(change)) return;
    this.recent.addChange(change);
    this.#tabs.postChange(change);
  }

  /** The changes that a recent read of the backend, in any tab, may have missed. */
  getLatestChange(): Change {
    const change = combineChanges(this.writer.unwrittenChange, this.recent.getChange());
    return this.#replica.getCurrent(change);
  }

  /** @param isForced - Whether to queue a write after the earlier ones, even if nothing has changed. */
  save(isForced = false): Observable<never> {
    const key = this.#entry.getKey();
    this.collectChange();
    if (this.readError) {
      this.#entry.reportError(this.readError);
      return EMPTY;
    }
    const hasChanges =
      this.#attributes.collectChanges(key) || !isEmptyChange(this.writer.unwrittenChange);
    if (!hasChanges && !isForced) return EMPTY;
    const saved$ = this.#entry.enqueueJob(defer(() => concat(...this.#getWrites(key))));
    if (hasChanges) this.recent.addWrite(saved$);
    return saved$;
  }

  /** A queued job would never start, so this bypasses the queue. The browser's stores keep the order. */
  saveOnUnload(isRestored: boolean): void {
    if (isRestored) this.save();
    this.#entry.skipLock();
    if (this.readError || !this.#entry.backend.isShared()) return;
    const key = this.#entry.getKey();
    merge(
      ...this.#getWrites(key),
      this.#entry.reportErrors(this.#attributes.draft.backUp(isRestored)),
    ).subscribe();
  }

  saveOnClose(): void {
    this.collectChange();
    if (!this.readError) {
      // A write in flight may still fail, and no later save would repeat it.
      this.save(true);
    } else if (this.canRetryRead()) {
      const hasChanges =
        this.#entry.store.state.isHistoryReplaced || !isEmptyChange(this.writer.unwrittenChange);
      this.#appendToEntry(hasChanges ? this.#replica.toState() : undefined);
    }
  }

  /** The conversation closes before its entry has been read, so it adds only what the user entered. */
  saveUserInput(): void {
    if (this.#entry.store.state.isHistoryReplaced) {
      this.writer.applyChange(this.#tracker.takeChange());
      return this.#appendToEntry(this.#replica.toState());
    }
    const replica = new Replica();
    if (this.#entry.hasId()) replica.apply(this.#tracker.takeChange());
    const { nodes, turns } = replica.toState();
    const unsentNodes = nodes.filter(({ message }) => message.undelivered);
    this.#appendToEntry(
      unsentNodes.length ? { nodes: unsentNodes, turns, requests: [] } : undefined,
    );
  }

  /** A write that raced with another tab's deletion has restored a part of the conversation. */
  deleteRecentWrites(): void {
    this.writer.unwrittenChange = NO_CHANGE;
    if (!this.#entry.receivesClears() || !this.recent.hasWrite()) return;
    const key = this.#entry.getKey();
    this.#entry.enqueueJob(concat(this.writer.deleteMessages(key), this.#attributes.remove(key)));
  }

  /** Each reports its own error, so that the others still run. */
  #getWrites(key: string): Observable<never>[] {
    const writes = this.#attributes.writes.getAll();
    if (this.#entry.hasId() && !isEmptyChange(this.writer.unwrittenChange)) {
      writes.unshift(defer(() => this.writer.write(key, this.#tabs.isLive)));
    }
    return writes.map((write$) => this.#entry.reportErrors(write$));
  }

  /** Adds `state` and the composer draft to an entry that this conversation has not read. */
  #appendToEntry(state: StoredState | undefined): void {
    const key = this.#entry.getKey();
    const { draft } = this.#attributes;
    if (!state && isEmptyDraft(draft.selectDraft())) return;
    const write$ = concat(state ? this.writer.appendState(key, state) : EMPTY, draft.append());
    this.recent.addWrite(this.#entry.enqueueJob(write$));
  }
}
