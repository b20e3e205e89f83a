import { EMPTY, concat, concatMap, defer, map, of, tap, type Observable } from 'rxjs';
import { isJsonEqual } from '../util/json';
import type { Summary } from './backend';
import { DraftSynchronizer, type StoredDraft } from './draft-synchronizer';
import type { EntryContext } from './entry-context';
import { PendingWrites } from './pending-writes';
import { createSummary } from './summary';

interface StoredAttributes {
  readonly draft: StoredDraft;
  readonly extra: object | undefined;
}

/** Keeps a conversation's composer draft, its entry in the list, and a server history's stored `extra`. */
export class AttributeSynchronizer {
  readonly writes = new PendingWrites();
  readonly draft: DraftSynchronizer;
  /** As last read or written. */
  #extra: object | undefined;
  #summary: Summary | undefined;
  /** The title that the first user message gives, while the server does not have that message. */
  #unsentTitle: string | undefined;
  readonly #entry: EntryContext;

  constructor(entry: EntryContext) {
    this.#entry = entry;
    this.draft = new DraftSynchronizer(entry, this.writes);
  }

  /** Reads the summary, and emits the other attributes for `restore`. */
  read(key: string): Observable<StoredAttributes> {
    return this.#readSummaryAndExtra(key).pipe(
      concatMap((extra) => this.draft.read().pipe(map((draft) => ({ draft, extra })))),
    );
  }

  restore({ draft, extra }: StoredAttributes): void {
    this.draft.restore(draft);
    this.receiveExtra(extra);
  }

  /** Reads what other tabs have stored while this one received no messages. */
  catchUp(key: string): Observable<unknown> {
    return concat(
      this.#readSummaryAndExtra(key).pipe(tap((extra) => this.receiveExtra(extra))),
      defer(() => this.draft.catchUp()),
    );
  }

  receiveExtra(extra: object | undefined): void {
    if (!extra || isJsonEqual(extra, this.#extra)) return;
    const { store } = this.#entry;
    this.#extra = extra;
    store.dispatch({ type: 'extraRestored', extra });
    if (store.state.phase === 'open') this.refreshHistory();
  }

  /** A history that was loaded without the stored `extra` may be the wrong one. */
  refreshHistory(): void {
    if (this.#extra) this.#entry.store.dispatch({ type: 'refreshRequested' });
  }

  /** Turns what has changed since the last call into pending writes. Returns whether there are any. */
  collectChanges(key: string): boolean {
    this.draft.collectChanges();
    if (this.#entry.hasId()) {
      this.#collectExtra(key);
      this.#collectSummary(key);
    }
    return !this.writes.isEmpty();
  }

  remove(key: string): Observable<unknown> {
    const { backend } = this.#entry;
    const draftKey = this.#entry.getDraftKey();
    this.writes.clear();
    return concat(
      backend.writeAttribute(key, 'summary', undefined),
      backend.writeAttribute(key, 'extra', undefined),
      backend.writeAttribute(draftKey, 'draft', undefined),
      backend.writeAttribute(draftKey, 'draftFiles', undefined),
    );
  }

  #readSummaryAndExtra(key: string): Observable<object | undefined> {
    const { backend, store } = this.#entry;
    return backend.readAttribute(key, 'summary').pipe(
      tap((summary) => (this.#summary = summary)),
      concatMap(() =>
        store.state.definition.selectStoredExtra
          ? backend.readAttribute(key, 'extra')
          : of(undefined),
      ),
    );
  }

  #collectExtra(key: string): void {
    const { backend, store } = this.#entry;
    const extra = store.state.definition.selectStoredExtra?.(store.getSnapshot());
    if (!extra || isJsonEqual(extra, this.#extra)) return;
    this.#extra = extra;
    this.#entry.post({ type: 'extraChanged', extra });
    this.writes.add(key, 'extra', backend.writeAttribute(key, 'extra', extra));
  }

  #collectSummary(key: string): void {
    const { backend, store, scope } = this.#entry;
    const previous = this.#summary;
    const { messages, hasOlder } = store.getSnapshot();
    const isClient = store.state.definition.history === 'client';
    const current = createSummary(messages, previous);
    // Until a server history has loaded from its start, its first message is unknown.
    const isStartKnown = isClient || (store.state.hasHistory && !hasOlder);
    const isTitleUnsent = !!previous && previous.title === this.#unsentTitle;
    const isFirstUnsent = messages.find(({ role }) => role === 'user')?.undelivered;
    this.#unsentTitle = isFirstUnsent ? current?.title : undefined;
    const keepsTitle = current && previous && !isStartKnown && !isTitleUnsent;
    const summary = keepsTitle ? { ...current, title: previous.title } : current;
    // A server may have messages that it does not return.
    if ((!summary && !isClient && !isTitleUnsent) || isJsonEqual(summary, previous)) return;
    this.#summary = summary;
    const write$ = (isClient ? of(true) : backend.keepsServerSummaries(scope)).pipe(
      concatMap((isKept) => (isKept ? backend.writeAttribute(key, 'summary', summary) : EMPTY)),
      tap({ complete: () => this.#entry.post({ type: 'listChanged' }) }),
    );
    this.writes.add(key, 'summary', write$);
  }
}
