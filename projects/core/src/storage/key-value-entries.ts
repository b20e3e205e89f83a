import { EMPTY, catchError, concat, concatMap, defer, of, retry, tap, type Observable } from 'rxjs';
import type { FilePart } from '../model/message';
import { createId } from '../util/create-id';
import { isObject } from '../util/json';
import { getEncodedFiles, type EncodedFile } from './encoded-files';
import { deserialize, serialize } from './format';
import { applyJournal, createJournal, type Snapshot } from './journal';
import type { KeyValueRepository } from './key-value-repository';
import type { StoredState } from './replica';

/** A shorter snapshot costs little more to write than a journal does. */
const MIN_JOURNALED_LENGTH = 65_536;
/** The snapshot is rewritten when it is no longer this many times as long as its journal. */
const MIN_SNAPSHOT_RATIO = 16;
const NO_URLS: ReadonlySet<string> = /* @__PURE__ */ new Set();

interface Entry {
  readonly snapshotText: string;
  readonly snapshot: Snapshot;
  readonly journalText?: string;
  /** The snapshot with its journal applied. */
  readonly state: StoredState;
}

/** Keeps each conversation as a snapshot under its key, and a long one's later changes as a journal. */
export class KeyValueEntries {
  readonly #repository: KeyValueRepository;
  /** The last entry that was read or written, which saves parsing it again. */
  #cache: Entry | undefined;
  /** By key: the URLs of the inline files that did not fit, which saves serialising them again. */
  readonly #omittedUrls = new Map<string, ReadonlySet<string>>();
  /** Any other key may have an obsolete journal, left by a failure after its snapshot was written. */
  readonly #keysWithoutJournal = new Set<string>();

  constructor(repository: KeyValueRepository) {
    this.#repository = repository;
  }

  /** @param unjournaledText - A snapshot for which no journal has just been found. */
  read(key: string, unjournaledText?: string): Observable<StoredState | undefined> {
    return this.#repository.get(key).pipe(
      concatMap((snapshotText) => {
        if (!snapshotText) return of(undefined);
        const cached = snapshotText === this.#cache?.snapshotText ? this.#cache : undefined;
        const snapshot: Snapshot = cached?.snapshot ?? deserialize(snapshotText, key);
        const mayHaveJournal = !!snapshot.revision && snapshotText !== unjournaledText;
        const isCacheValid = cached && (mayHaveJournal || !cached.journalText);
        const entry = isCacheValid ? cached : { snapshotText, snapshot, state: snapshot };
        this.#cache = entry;
        return mayHaveJournal ? this.#readJournal(key, entry) : of(entry.state);
      }),
    );
  }

  /** @param stored - The result of the preceding `read`. */
  write(
    key: string,
    state: StoredState,
    stored: StoredState | undefined,
    onFileOmitted?: () => void,
  ): Observable<unknown> {
    if (!stored) this.#keysWithoutJournal.add(key);
    else if (this.#cache?.snapshot.revision) this.#keysWithoutJournal.delete(key);
    const omittedUrls = this.#getOmittedUrls(key, state);
    const omitLargestFile = (error: unknown, urls: ReadonlySet<string>): Observable<unknown> => {
      const url = selectUrlToOmit(state, stored, urls);
      if (!url) throw error;
      const nextUrls = new Set([...urls, url]);
      return this.#writeSnapshot(key, state, nextUrls, onFileOmitted).pipe(
        catchError((nextError: unknown) => omitLargestFile(nextError, nextUrls)),
      );
    };
    const snapshot$ = defer(() => this.#writeSnapshot(key, state, omittedUrls, onFileOmitted));
    const write$ = this.#writeJournalOrSnapshot(key, state, stored, snapshot$).pipe(
      // Text matters more than files, so they are omitted until the rest fits.
      catchError((error: unknown) => omitLargestFile(error, omittedUrls)),
    );
    return concat(write$, this.#removeObsoleteJournal(key));
  }

  remove(key: string): Observable<unknown> {
    return concat(this.#repository.remove(key), this.#repository.remove(getJournalKey(key))).pipe(
      tap({ complete: () => this.clearCache() }),
    );
  }

  clearCache(): void {
    this.#cache = undefined;
    this.retryOmittedFiles();
  }

  /** Call it when space has been freed, so that the next write includes every file. */
  retryOmittedFiles(): void {
    this.#omittedUrls.clear();
  }

  #readJournal(key: string, entry: Entry): Observable<StoredState | undefined> {
    return this.#repository.get(getJournalKey(key)).pipe(
      concatMap((journalText) => {
        if (journalText && journalText === entry.journalText) return of(entry.state);
        const state = journalText && applyJournal(entry.snapshot, deserialize(journalText, key));
        // Another tab may have just moved the journal into a new snapshot.
        if (!state) return this.read(key, entry.snapshotText);
        this.#cache = { ...entry, journalText, state };
        return of(state);
      }),
    );
  }

  #getOmittedUrls(key: string, state: StoredState): ReadonlySet<string> {
    const urls = this.#omittedUrls.get(key);
    return urls ? new Set(getInlineUrls(state).filter((url) => urls.has(url))) : NO_URLS;
  }

  /** If one fails it tries the other: a snapshot needs space for the journal that it replaces. */
  #writeJournalOrSnapshot(
    key: string,
    state: StoredState,
    stored: StoredState | undefined,
    snapshot$: Observable<unknown>,
  ): Observable<unknown> {
    const entry = this.#cache;
    const journal = entry && entry.state === stored && createJournal(entry.snapshot, state);
    if (!journal) return snapshot$;
    const journalText = serialize(journal);
    const journal$ = this.#repository
      .set(getJournalKey(key), journalText)
      .pipe(tap({ complete: () => (this.#cache = { ...entry, journalText, state }) }));
    return journalText.length * MIN_SNAPSHOT_RATIO > entry.snapshotText.length
      ? snapshot$.pipe(catchError(() => journal$))
      : journal$.pipe(catchError(() => snapshot$));
  }

  #writeSnapshot(
    key: string,
    state: StoredState,
    omittedUrls: ReadonlySet<string>,
    onFileOmitted?: () => void,
  ): Observable<unknown> {
    let isPartOmitted = false;
    const omitFile = (name: string, value: unknown): unknown => {
      // The message may yet be delivered, so only its retry after a reload reports these.
      if (name === 'unsentFiles' && Array.isArray(value)) {
        return value.some(({ url }: EncodedFile) => omittedUrls.has(url)) ? undefined : value;
      }
      if (!omittedUrls.has(getInlineUrl(value))) return value;
      isPartOmitted = true;
      return { ...(value as FilePart), url: undefined, notStored: true };
    };
    let snapshot: Snapshot = state;
    let snapshotText = serialize(state, omittedUrls.size ? omitFile : undefined);
    // Without a revision, the next write is a snapshot too, which can try the omitted files again.
    if (snapshotText.length >= MIN_JOURNALED_LENGTH && !omittedUrls.size) {
      snapshot = { ...state, revision: createId() };
      snapshotText = serialize(snapshot);
    }
    return this.#repository.set(key, snapshotText).pipe(
      // Not every store names its errors, so only a second failure counts as a lack of space.
      retry(1),
      tap({
        complete: () => {
          this.#cache = { snapshotText, snapshot, state };
          if (!omittedUrls.size) return;
          this.#omittedUrls.set(key, omittedUrls);
          if (isPartOmitted) onFileOmitted?.();
        },
      }),
    );
  }

  /** It may have the text of a deleted message. */
  #removeObsoleteJournal(key: string): Observable<unknown> {
    return defer(() => {
      if (this.#cache?.journalText || this.#keysWithoutJournal.has(key)) return EMPTY;
      return this.#repository
        .remove(getJournalKey(key))
        .pipe(tap({ complete: () => this.#keysWithoutJournal.add(key) }));
    });
  }
}

/** The largest new file, and a stored one only if the text alone does not fit beside it. */
function selectUrlToOmit(
  state: StoredState,
  stored: StoredState | undefined,
  omittedUrls: ReadonlySet<string>,
): string | undefined {
  const storedUrls = new Set(stored && getInlineUrls(stored));
  return getInlineUrls(state)
    .filter((url) => !omittedUrls.has(url))
    .sort((a, b) => +storedUrls.has(a) - +storedUrls.has(b) || b.length - a.length)[0];
}

export function getJournalKey(key: string): string {
  return `${key}:journal`;
}

function getInlineUrls({ nodes }: StoredState): string[] {
  return nodes.flatMap((node) => [
    ...node.message.parts.map(getInlineUrl).filter(Boolean),
    ...(getEncodedFiles(node) ?? []).map(({ url }) => url),
  ]);
}

/** A file part's `data:` URL, and '' for any other value. */
function getInlineUrl(value: unknown): string {
  const url = isObject(value) && value['type'] === 'file' ? value['url'] : undefined;
  return typeof url === 'string' && url.startsWith('data:') ? url : '';
}
