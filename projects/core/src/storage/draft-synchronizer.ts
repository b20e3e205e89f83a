import {
  EMPTY,
  concat,
  concatMap,
  defer,
  filter,
  forkJoin,
  map,
  noop,
  tap,
  type Observable,
} from 'rxjs';
import { EMPTY_COMPOSER_DRAFT, isEmptyDraft, type ComposerDraft } from '../model/composer-draft';
import type { Message } from '../model/message';
import type { Attributes } from './backend';
import {
  hasSameFields,
  hasSameFiles,
  hasText,
  mergeDrafts,
  selectUnnamedDraft,
  selectUnsentMessages,
} from './drafts';
import type { EntryContext } from './entry-context';
import type { PendingWrites } from './pending-writes';
import { RACE_WINDOW_MS } from './recent-activity';

export interface StoredDraft {
  readonly key: string;
  readonly draft: ComposerDraft;
  readonly isInheritable: boolean;
}

/**
 * Keeps a conversation's composer draft.
 *
 * The app may be unable to reopen a new conversation, so the next new one inherits its draft. That
 * draft stays under its key until it is edited. It then moves, and every other conversation drops it,
 * except that the one in which it was typed keeps a text that the edit has not continued or sent.
 */
export class DraftSynchronizer {
  /** As last read or written, under the entry's `storedDraftKey`. */
  #draft = EMPTY_COMPOSER_DRAFT;
  /** Whether that record has `inheritableSince`. */
  #isInheritable = false;
  /** Whether that record is another conversation's. */
  #isInherited = false;
  #isDiscarded = false;
  /** The failed messages that another conversation has taken with the draft. A retry replaces the object. */
  #movedMessages: readonly Message[] = [];
  /** The latest draft that has been passed to the backend, but is not known to be stored. */
  #unconfirmedDraft: Attributes['draft'] | undefined;
  /** When this tab last changed the draft, or finished writing it. */
  #writeTime = -Infinity;
  readonly #entry: EntryContext;
  readonly #writes: PendingWrites;

  constructor(entry: EntryContext, writes: PendingWrites) {
    this.#entry = entry;
    this.#writes = writes;
  }

  read(key = this.#entry.getDraftKey()): Observable<StoredDraft> {
    const { backend } = this.#entry;
    return forkJoin([
      backend.readAttribute(key, 'draft'),
      backend.readAttribute(key, 'draftFiles'),
    ]).pipe(
      map(([fields, files = EMPTY_COMPOSER_DRAFT.files]) => {
        const { text, answers } = fields ?? EMPTY_COMPOSER_DRAFT;
        return { key, draft: { text, files, answers }, isInheritable: !!fields?.inheritableSince };
      }),
    );
  }

  /** Call it before the first save, which compares the composer's draft with this one. */
  restore({ key, draft, isInheritable }: StoredDraft): void {
    const { store } = this.#entry;
    this.#draft = draft;
    this.#isInheritable = isInheritable;
    this.#entry.storedDraftKey = key;
    if (isEmptyDraft(draft)) return;
    const patch = mergeDrafts(draft, store.state.composerDraft);
    store.dispatch({ type: 'composerDraftUpdated', patch });
  }

  /** Shows the latest draft of another new conversation. */
  inherit(): Observable<unknown> {
    const entry = this.#entry;
    return entry.backend.listDrafts(entry.scope).pipe(
      map((drafts) =>
        drafts
          .filter(([key, draft]) => draft.inheritableSince && key !== entry.getDraftKey())
          .sort(([, a], [, b]) => (b.inheritableSince ?? 0) - (a.inheritableSince ?? 0)),
      ),
      // Conversations without an id used to share the draft under `scope`.
      concatMap(([latest]) => this.read(latest?.[0] ?? entry.scope)),
      filter(({ draft }) => !isEmptyDraft(draft) && entry.isNew()),
      tap((stored) => {
        // Merging it with what has been entered meanwhile is an edit.
        this.#isInherited = isEmptyDraft(entry.store.state.composerDraft);
        this.restore(stored);
      }),
    );
  }

  /** Reads what other tabs have stored while this one received no messages. */
  catchUp(): Observable<unknown> {
    const previous = this.#draft;
    return this.read(this.#entry.storedDraftKey).pipe(
      // Otherwise this tab has a newer draft.
      filter(({ key }) => this.#draft === previous && !this.#writes.has(key, 'draft')),
      filter(
        ({ draft, isInheritable }) =>
          !this.#isInherited || !isInheritable || draft.text !== previous.text,
      ),
      tap(({ key, draft }) => this.receive(key, draft)),
    );
  }

  /** Adds the composer's draft to a stored one that has not been restored. */
  append(): Observable<unknown> {
    const { backend } = this.#entry;
    const draft = this.selectDraft();
    if (isEmptyDraft(draft)) return EMPTY;
    return this.read().pipe(
      concatMap(({ key, draft: stored }) => {
        const merged = mergeDrafts(stored, draft);
        return concat(
          backend.writeAttribute(key, 'draft', this.#toRecord(merged)),
          draft.files.length ? backend.writeAttribute(key, 'draftFiles', merged.files) : EMPTY,
        );
      }),
    );
  }

  /** For a page that unloads before its last keystrokes are stored, or before the draft has been read. */
  backUp(isRestored: boolean): Observable<unknown> {
    const entry = this.#entry;
    const draft = this.selectDraft();
    const record = isRestored ? this.#unconfirmedDraft : draft.text && this.#toRecord(draft);
    return (record && entry.backend.backUpDraft?.(entry.getDraftKey(), record)) || EMPTY;
  }

  /** Applies another conversation's change to the draft under `key`. */
  receive(key: string, change: Partial<ComposerDraft>, isCopyReplaced = false): void {
    const entry = this.#entry;
    const isOwnKey = key === entry.getDraftKey();
    const isAwaitingId = !entry.hasId() && entry.store.state.draft.pendingTurns.length > 0;
    // Once the first message is sent, the draft belongs under the id that the server assigns.
    if (!this.#isInherited && (isAwaitingId || !isOwnKey)) return;
    if (isCopyReplaced && !this.#isInherited) {
      // The sender deletes the record, so the next save must write it again.
      this.#draft = EMPTY_COMPOSER_DRAFT;
      return entry.store.dispatch({ type: 'composerDraftUpdated', patch: {} });
    }
    if (isOwnKey && !entry.hasId() && !change.text) {
      this.#movedMessages = selectUnsentMessages(entry.store.state);
    }
    const ownChange = isOwnKey ? change : {};
    const patch = this.#isInherited ? { ...EMPTY_COMPOSER_DRAFT, ...ownChange } : ownChange;
    this.#isInherited = false;
    entry.storedDraftKey = entry.getDraftKey();
    this.#draft = { ...this.#draft, ...patch };
    // The sender writes it.
    this.#isInheritable = this.#canBeInherited(this.#draft);
    entry.store.dispatch({ type: 'composerDraftUpdated', patch });
  }

  /** A tab that has just opened may have read the draft before this tab's latest write. */
  repeatRecentChange(): void {
    if (this.#unconfirmedDraft || Date.now() - this.#writeTime < RACE_WINDOW_MS) {
      this.#entry.post({ type: 'draftChanged', patch: this.#draft });
    }
  }

  /** Turns what has changed since the last call into pending writes. */
  collectChanges(): void {
    const entry = this.#entry;
    const key = entry.getDraftKey();
    const draft = this.selectDraft();
    if (
      this.#isInherited &&
      hasSameFields(draft, this.#draft) &&
      hasSameFiles(draft, this.#draft)
    ) {
      return;
    }
    // An inherited draft has been edited, or the server has assigned the conversation's id.
    if (entry.storedDraftKey !== key) this.#moveTo(key);
    const { text, files, answers } = draft;
    const hasNewFields = !hasSameFields(draft, this.#draft);
    const hasNewFiles = !hasSameFiles(draft, this.#draft);
    const isInheritable = this.#canBeInherited(draft);
    const recordWrite = (): void => void (this.#writeTime = Date.now());
    if (hasNewFields || isInheritable !== this.#isInheritable) {
      entry.post({ type: 'draftChanged', patch: hasNewFields ? { text, answers } : {} }, key);
      const record = this.#toRecord(draft);
      const isEmpty = !text && !Object.keys(answers).length && !isInheritable;
      const unconfirmed = (this.#unconfirmedDraft = { ...record, isLatest: true });
      this.#addWrite(key, 'draft', isEmpty ? undefined : record, () => {
        recordWrite();
        if (this.#unconfirmedDraft === unconfirmed) this.#unconfirmedDraft = undefined;
      });
    }
    // A record of their own, so that a keystroke does not copy them.
    if (hasNewFiles) {
      entry.post({ type: 'draftChanged', patch: { files } }, key);
      recordWrite();
      this.#addWrite(key, 'draftFiles', files.length ? files : undefined, recordWrite);
    }
    this.#draft = draft;
    this.#isInheritable = isInheritable;
  }

  /** Makes the next save delete the draft. */
  discard(): void {
    this.#isDiscarded = true;
  }

  /** The draft to store. */
  selectDraft(): ComposerDraft {
    if (this.#isDiscarded) return EMPTY_COMPOSER_DRAFT;
    const { state } = this.#entry.store;
    if (this.#entry.hasId()) return state.composerDraft;
    const messages = selectUnsentMessages(state).filter(
      (message) => !this.#movedMessages.includes(message),
    );
    return selectUnnamedDraft(state, messages);
  }

  #moveTo(key: string): void {
    const entry = this.#entry;
    const previousKey = entry.storedDraftKey;
    if (!isEmptyDraft(this.#draft)) {
      const isCopyReplaced = !this.#isDiscarded && !hasText(entry.store.state, this.#draft.text);
      entry.post(
        { type: 'draftChanged', patch: EMPTY_COMPOSER_DRAFT, isCopyReplaced },
        previousKey,
      );
      this.#addWrite(previousKey, 'draft', undefined);
      this.#addWrite(previousKey, 'draftFiles', undefined);
    }
    entry.storedDraftKey = key;
    this.#draft = EMPTY_COMPOSER_DRAFT;
    this.#isInherited = this.#isInheritable = false;
  }

  #canBeInherited(draft: ComposerDraft): boolean {
    return !isEmptyDraft(draft) && this.#entry.isNew();
  }

  #toRecord(draft: ComposerDraft): Attributes['draft'] {
    const { text, answers } = draft;
    return { text, answers, ...(this.#canBeInherited(draft) && { inheritableSince: Date.now() }) };
  }

  #addWrite<Name extends 'draft' | 'draftFiles'>(
    key: string,
    name: Name,
    value: Attributes[Name] | undefined,
    onWritten = noop,
  ): void {
    const write$ = defer(() => this.#entry.backend.writeAttribute(key, name, value)).pipe(
      tap({ complete: onWritten }),
    );
    // Trying files again would copy them at each keystroke.
    this.#writes.add(key, name, write$, name === 'draft' || !value);
  }
}
