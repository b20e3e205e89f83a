import { EMPTY, concat, concatMap, tap, type Observable } from 'rxjs';
import { StreamError } from '../errors/stream-error';
import type { EntryContext } from './entry-context';
import { isTextRemoved } from './is-text-removed';
import { mergeExtra, omitCopies, selectMissing } from './merge-state';
import {
  NO_CHANGE,
  Replica,
  combineChanges,
  toChange,
  type Change,
  type StoredState,
} from './replica';
import { createFileOmittedError } from './storage-error';
import { summarizeState } from './summary';

/** Collects one conversation's changes, and keeps them until the backend has written them. */
export class ChangeWriter {
  unwrittenChange = NO_CHANGE;
  /** What this tab last read or wrote, if it does not receive the other tabs' changes. */
  base: StoredState | undefined;
  readonly #conflictingIds = new Set<string>();
  #hasConflict = false;
  #hasReplacedText = false;
  #isDeleted = false;
  readonly #startTime = Date.now();
  readonly #entry: EntryContext;
  readonly #replica: Replica;

  constructor(entry: EntryContext, replica: Replica) {
    this.#entry = entry;
    this.#replica = replica;
  }

  /** Applies a change of this tab to the replica, and adds it to the next write. */
  applyChange(change: Change): void {
    this.#hasReplacedText ||= hasReplacedText(this.#replica, change);
    this.#replica.apply(change);
    this.addChange(change);
  }

  addChange(change: Change): void {
    this.unwrittenChange = combineChanges(this.unwrittenChange, change);
  }

  /** @param isLive - Whether the replica has the other tabs' changes. */
  write(key: string, isLive: boolean): Observable<unknown> {
    const replica = this.#replica;
    const change = replica.getCurrent(this.unwrittenChange);
    const written = isLive ? undefined : replica.toState();
    const nodes = change.nodes.filter(([id]) => !this.#conflictingIds.has(id));
    const onConflict = (id: string): void => {
      this.#hasConflict ||= !this.#conflictingIds.has(id);
      this.#conflictingIds.add(id);
    };
    const base = isLive ? undefined : (this.base ?? new Replica().toState());
    this.unwrittenChange = NO_CHANGE;
    const onFileOmitted = (): void => this.#entry.reportError(createFileOmittedError());
    const request = { replica, base, hasReplacedText: this.#hasReplacedText };
    this.#hasReplacedText = false;
    return this.#entry.backend
      .write(key, { ...request, change: { ...change, nodes }, onConflict, onFileOmitted })
      .pipe(
        tap({
          complete: () => (this.base = written),
          error: () => {
            this.unwrittenChange = combineChanges(change, this.unwrittenChange);
            this.#hasReplacedText ||= request.hasReplacedText;
          },
        }),
      );
  }

  /** Throws once for each write that found an approval answered by another tab. */
  assertNoConflict(): void {
    if (!this.#hasConflict) return;
    this.#hasConflict = false;
    throw new StreamError(
      'conflict',
      'This was answered in another tab. Reload to see the result.',
    );
  }

  /** Replaces the replica with `stored`, read late, and makes what only the replica had unwritten. */
  rebase(stored: StoredState | undefined): void {
    const replica = this.#replica;
    const merged = new Replica(stored);
    const deletions = [...replica.deletedIds].map((id) => [id, null] as const);
    this.unwrittenChange = combineChanges(this.#getChangeTo(merged, replica.toState()), {
      ...NO_CHANGE,
      nodes: deletions,
    });
    this.#hasReplacedText = hasReplacedText(merged, this.unwrittenChange);
    merged.apply(this.unwrittenChange);
    replica.apply(replica.getChangeTo(merged.toState()));
    this.base = stored;
  }

  /** Adds `state` to an entry that the replica has not read, unless that is unreadable. */
  appendState(key: string, state: StoredState): Observable<unknown> {
    return this.#entry.backend.read(key).pipe(
      concatMap(({ state: stored, isReadOnly }) => {
        if (isReadOnly || this.#isDeleted) return EMPTY;
        const replica = new Replica(stored);
        const change = this.#getChangeTo(replica, state);
        const written$ = this.#applyAndWrite(key, replica, change);
        // For `deleteMessages`, if this write has raced with another tab's deletion.
        this.#replica.apply(toChange(replica.toState()));
        if (this.#entry.store.state.definition.history === 'server') return written$;
        const summary = summarizeState(replica.toState());
        return concat(written$, this.#entry.backend.writeAttribute(key, 'summary', summary));
      }),
    );
  }

  /** Deletes the replica's messages, and none that another tab has added since. */
  deleteMessages(key: string): Observable<unknown> {
    this.#isDeleted = true;
    const { nodes, deletedIds } = this.#replica;
    const deletions = [...nodes.keys(), ...deletedIds].map((id) => [id, null] as const);
    return this.#applyAndWrite(key, this.#replica, { ...NO_CHANGE, nodes: deletions });
  }

  /** The change that merges `state` into `stored`, which it was not derived from. */
  #getChangeTo(stored: Replica, state: StoredState): Change {
    const { definition, isHistoryReplaced } = this.#entry.store.state;
    const change = isHistoryReplaced
      ? stored.getChangeTo(state)
      : selectMissing(omitCopies(state, stored, this.#startTime), stored);
    return { ...change, extra: mergeExtra(stored.extra, state.extra, definition.extra) };
  }

  #applyAndWrite(key: string, replica: Replica, change: Change): Observable<unknown> {
    const request = { change, replica, hasReplacedText: hasReplacedText(replica, change) };
    replica.apply(change);
    return this.#entry.backend.write(key, request);
  }
}

/** A streaming reply replaces its partial values at every save, which no user has asked to delete. */
function hasReplacedText(replica: Replica, { nodes }: Change): boolean {
  return nodes.some(([id, node]) => {
    const previous = replica.nodes.get(id)?.message;
    return previous?.status !== 'streaming' && isTextRemoved(previous, node?.message);
  });
}
