import {
  EMPTY,
  catchError,
  concat,
  concatMap,
  defer,
  filter,
  ignoreElements,
  map,
  of,
  tap,
  toArray,
  type Observable,
} from 'rxjs';
import { isObject, tryParseJson } from '../util/json';
import {
  ATTRIBUTE_NAMES,
  type Attributes,
  type Label,
  type ReadResult,
  type StorageBackend,
  type Summary,
  type WriteRequest,
} from './backend';
import { decodeFiles, encodeFile, hasUnencodedFiles } from './encoded-files';
import { KeyValueEntries, getJournalKey } from './key-value-entries';
import { KeyValueRepository, type KeyValueStore } from './key-value-repository';
import { Replica, combineChanges, toChange, type StoredNode, type StoredState } from './replica';
import { findConflictingIds, omitOutdatedNodes } from './stale-change';
import { summarizeState } from './summary';

/** One JSON value for each conversation, and one for each of its attributes. */
export class KeyValueBackend implements StorageBackend {
  readonly streamingSaveIntervalMs = 1000;
  readonly #repository: KeyValueRepository;
  readonly #entries: KeyValueEntries;
  /** The last written state as a replica, which saves indexing it again. */
  readonly #replicas = new WeakMap<StoredState, Replica>();
  readonly #getStore: () => KeyValueStore;
  readonly #prefix: string;

  constructor(getStore: () => KeyValueStore, prefix: string) {
    this.#getStore = getStore;
    this.#prefix = prefix;
    this.#repository = new KeyValueRepository(getStore, prefix);
    this.#entries = new KeyValueEntries(this.#repository);
  }

  isShared(): boolean {
    return this.#testStore((store) => store === localStorage);
  }

  mayBeShared(): boolean {
    return this.#testStore((store) => store !== globalThis.sessionStorage);
  }

  needsLock(): boolean {
    return this.mayBeShared() && this.#repository.isAsynchronous();
  }

  read(key: string): Observable<ReadResult> {
    return this.readState(key).pipe(
      map((state) => ({ state })),
      catchError((error: unknown) => of({ error, isReadOnly: true })),
    );
  }

  /** Unlike `read`, it errors if the entry is unreadable. */
  readState(key: string): Observable<StoredState | undefined> {
    return this.#entries.read(key);
  }

  write(key: string, request: WriteRequest): Observable<unknown> {
    const { change, replica, base, onConflict, onFileOmitted } = request;
    return this.readState(key).pipe(
      concatMap((stored) => {
        const ownReplica = stored && this.#replicas.get(stored);
        const merged = ownReplica ?? new Replica(stored);
        if (stored) this.#replicas.delete(stored);
        if (base) {
          const conflictingIds = findConflictingIds(base, merged);
          for (const id of conflictingIds) onConflict?.(id);
          const nodes = change.nodes.filter(([id]) => !conflictingIds.includes(id));
          merged.apply(omitOutdatedNodes({ ...change, nodes }, base, merged));
        } else if (ownReplica) {
          merged.apply(change);
        } else {
          // Web storage has no transactions, so another tab's write may have undone one of this tab.
          merged.turns.clear();
          merged.requests.clear();
          const deletions = [...replica.deletedIds].map((id) => [id, null] as const);
          merged.apply(
            combineChanges({ ...change, nodes: deletions }, toChange(replica.toState())),
          );
        }
        if (!merged.nodes.size) return stored ? this.#entries.remove(key) : EMPTY;
        const state = merged.toState();
        this.#replicas.set(state, merged);
        return concat(
          this.#entries.write(key, state, stored, onFileOmitted),
          this.#writeUnsentFiles(key, state.nodes.filter(hasUnencodedFiles)),
        );
      }),
    );
  }

  remove(key: string): Observable<unknown> {
    return concat(
      this.#entries.remove(key),
      ...ATTRIBUTE_NAMES.map((name) => this.#repository.remove(`${key}:${name}`)),
    );
  }

  /** Two tabs that update the index at once can drop a key from it, so this derives the keys too. */
  clear(): Observable<unknown> {
    const getItemKeys = (key: string): string[] => [
      key,
      getJournalKey(key),
      ...ATTRIBUTE_NAMES.map((name) => `${key}:${name}`),
    ];
    return this.getKeys().pipe(
      concatMap((keys) => this.#repository.clear(keys.flatMap(getItemKeys))),
      tap({ complete: () => this.#entries.clearCache() }),
    );
  }

  readAttribute<Name extends keyof Attributes>(
    key: string,
    name: Name,
  ): Observable<Attributes[Name] | undefined> {
    return this.#repository.get(`${key}:${name}`).pipe(
      map((text) => {
        const value = text ? tryParseJson(text) : undefined;
        if (name === 'draftFiles') return decodeFiles(value);
        return isObject(value) ? value : undefined;
      }),
    ) as Observable<Attributes[Name] | undefined>;
  }

  writeAttribute<Name extends keyof Attributes>(
    key: string,
    name: Name,
    value: Attributes[Name] | undefined,
  ): Observable<unknown> {
    const itemKey = `${key}:${name}`;
    if (!value) {
      return this.#repository
        .remove(itemKey)
        .pipe(tap({ complete: () => name === 'draftFiles' && this.#entries.retryOmittedFiles() }));
    }
    if (name !== 'draftFiles') return this.#repository.set(itemKey, JSON.stringify(value));
    return concat(
      // If the new files do not fit, the previous ones must not come back.
      this.#repository.remove(itemKey),
      defer(() => Promise.all((value as readonly File[]).map(encodeFile))).pipe(
        concatMap((files) => this.#repository.set(itemKey, JSON.stringify(files))),
      ),
    );
  }

  /** The keys of the conversations that have an entry or an attribute. */
  getKeys(): Observable<string[]> {
    // After the prefix come the endpoint and the id, which are percent-encoded.
    const toKey = (itemKey: string): string =>
      this.#prefix + itemKey.slice(this.#prefix.length).split(':').slice(0, 3).join(':');
    return this.#repository
      .getKeys()
      .pipe(
        map((itemKeys) => [
          ...new Set(itemKeys.filter((key) => !key.endsWith('::listed')).map(toKey)),
        ]),
      );
  }

  listDrafts(scope: string): ReturnType<StorageBackend['listDrafts']> {
    const suffix = ':draft';
    return this.#repository.getKeys().pipe(
      concatMap((itemKeys) => itemKeys.filter((itemKey) => itemKey.endsWith(suffix))),
      map((itemKey) => itemKey.slice(0, -suffix.length)),
      filter((key) => key.startsWith(scope)),
      concatMap((key) =>
        this.readAttribute(key, 'draft').pipe(
          filter(Boolean),
          map((draft) => [key, draft] as const),
        ),
      ),
      toArray(),
    );
  }

  list(scope: string): ReturnType<StorageBackend['list']> {
    // The marker is optional, so that a full store can still be listed.
    const marked$ = this.#repository.set(`${scope}:listed`, '1').pipe(catchError(() => EMPTY));
    return concat(marked$, this.getKeys()).pipe(
      concatMap((keys) => keys.filter((key) => key.startsWith(scope))),
      concatMap((key) => this.#readListFields(key).pipe(map((fields) => [key, fields] as const))),
      toArray(),
    );
  }

  /** An app without a list keeps no delivered text in a key-value store. */
  keepsServerSummaries(scope: string): Observable<boolean> {
    return this.#repository.get(`${scope}:listed`).pipe(map(Boolean));
  }

  /** Returns `false` outside a page, where there are no tabs. */
  #testStore(predicate: (store: KeyValueStore) => boolean): boolean {
    try {
      return typeof document !== 'undefined' && predicate(this.#getStore());
    } catch {
      // A browser throws where the site may not store data. Reading reports that.
      return false;
    }
  }

  /** A write of its own, because the text must not wait for a file while the page unloads. */
  #writeUnsentFiles(key: string, nodes: readonly StoredNode[]): Observable<unknown> {
    if (!nodes.length) return EMPTY;
    const filesById = new Map(nodes.map(({ message, files = [] }) => [message.id, files]));
    const addFiles = (node: StoredNode): StoredNode => {
      const files = node.message.undelivered && filesById.get(node.message.id);
      return files ? { ...node, files } : node;
    };
    // The turn reports a file that cannot be read.
    return defer(() => Promise.allSettled([...filesById.values()].flat().map(encodeFile))).pipe(
      concatMap(() => this.readState(key)),
      concatMap((stored) => {
        if (!stored) return EMPTY;
        const state = new Replica({ ...stored, nodes: stored.nodes.map(addFiles) }).toState();
        return this.#entries.write(key, state, stored);
      }),
    );
  }

  #readListFields(key: string): Observable<Partial<Summary> & Label> {
    // Format 1 has no summaries. An entry that cannot be read is listed, so that it can be deleted.
    const migrated$ = this.readState(key).pipe(
      map((state) => state && summarizeState(state)),
      concatMap((summary) =>
        concat(
          summary
            ? this.writeAttribute(key, 'summary', summary).pipe(
                catchError(() => EMPTY),
                ignoreElements(),
              )
            : EMPTY,
          of(summary),
        ),
      ),
      catchError(() => of({ title: '', updatedAt: 0 })),
    );
    return this.readAttribute(key, 'summary').pipe(
      concatMap((summary) => (summary ? of(summary) : migrated$)),
      concatMap((summary) =>
        this.readAttribute(key, 'label').pipe(map((label) => ({ ...summary, ...label }))),
      ),
    );
  }
}
