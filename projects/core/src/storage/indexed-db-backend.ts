import {
  EMPTY,
  catchError,
  concat,
  concatAll,
  concatMap,
  defer,
  filter,
  ignoreElements,
  map,
  of,
  retry,
  throwError,
  type Observable,
} from 'rxjs';
import {
  ATTRIBUTE_NAMES,
  type Attributes,
  type Label,
  type ReadResult,
  type StorageBackend,
  type Summary,
  type WriteRequest,
} from './backend';
import { deserialize, serialize } from './format';
import { openDB } from './idb';
import { attachFiles, hasFileParts, toRecords } from './indexed-db-records';
import {
  STORE_NAMES,
  getKeyRange,
  upgradeSchema,
  SCHEMA_VERSION,
  type Database,
  type Schema,
  type Transaction,
} from './indexed-db-schema';
import { compactNodes, readNodes, toTombstone } from './indexed-db-segments';
import { importLocalStorage } from './import-local-storage';
import { KeyValueBackend } from './key-value-backend';
import { createCorruptError } from './storage-error';
import { timeoutFirst } from './timeout-first';

/** How many message records a conversation accumulates before they move to its segments. */
const MAX_RECORD_COUNT = 200;
/** What browsers throw for a lost connection, as Safari does after a time in the background. */
const CONNECTION_ERROR_NAMES = ['InvalidStateError', 'UnknownError'];

/** A save writes one record for each changed message, so it costs the same at any history length. */
export class IndexedDbBackend implements StorageBackend {
  readonly streamingSaveIntervalMs = 250;
  #database: Database | undefined;
  #hasImported = false;
  /** By key: how many message records this tab knows of outside the segments. */
  readonly #recordCounts = new Map<string, number>();
  /** What `persist(localStorage)` left under the same prefix, and has not been imported. */
  readonly #legacyBackend: KeyValueBackend | undefined;
  readonly #prefix: string;

  constructor(prefix: string) {
    this.#prefix = prefix;
    const legacyBackend = new KeyValueBackend(() => localStorage, prefix);
    if (legacyBackend.isShared()) this.#legacyBackend = legacyBackend;
  }

  isShared(): boolean {
    return true;
  }

  mayBeShared(): boolean {
    return true;
  }

  needsLock(): boolean {
    return false;
  }

  read(key: string): Observable<ReadResult> {
    const legacy$ = this.#legacyBackend?.read(key) ?? of<ReadResult>({});
    return concat(
      this.#importOnce(),
      // An earlier import may have failed, or a tab with the older app may have written since.
      this.#importEntries((otherKey) => otherKey === key),
      this.readRecords(key),
    ).pipe(
      // An entry that could not be imported is shown as it is, and left untouched.
      catchError((error: unknown) =>
        legacy$.pipe(map(({ state }) => ({ state, error, isReadOnly: true }))),
      ),
    );
  }

  readRecords(key: string): Observable<ReadResult> {
    return this.#run((database) => readConversation(database, key)).pipe(
      concatMap(({ recordCount, hasRemovedText, ...result }) => {
        this.#recordCounts.set(key, recordCount);
        // The deletion's own compaction has failed, or its page has unloaded first.
        return concat(
          of(result),
          hasRemovedText && !result.isReadOnly ? this.#compact(key) : EMPTY,
        );
      }),
    );
  }

  write(key: string, request: WriteRequest): Observable<unknown> {
    const write$ = this.#writeNodes(key, request, true).pipe(
      catchError((error: unknown) => {
        if ((error as Error).name !== 'QuotaExceededError') throw error;
        // Text matters more than files. The write still fails, so they are tried again with the next.
        const ids = request.change.nodes.map(([id]) => id);
        return concat(
          this.#run((database) => releaseRefusedBlobs(database, key, ids)),
          this.#writeNodes(key, request, false),
          throwError(() => error),
        );
      }),
    );
    return concat(write$, this.#compactIfNeeded(key, request));
  }

  remove(key: string): Observable<unknown> {
    return concat(
      this.#legacyBackend?.remove(key) ?? EMPTY,
      this.#runTransaction((transaction) => [
        ...(['nodes', 'segments', 'files'] as const).map((name) =>
          transaction.objectStore(name).delete(getKeyRange(key)),
        ),
        ...['head', ...ATTRIBUTE_NAMES].map((name) =>
          transaction.objectStore('attributes').delete([name, key]),
        ),
      ]),
    );
  }

  clear(): Observable<unknown> {
    return concat(
      this.#legacyBackend?.clear() ?? EMPTY,
      this.#runTransaction((transaction) =>
        STORE_NAMES.map((name) => transaction.objectStore(name).clear()),
      ),
    );
  }

  readAttribute<Name extends keyof Attributes>(
    key: string,
    name: Name,
  ): Observable<Attributes[Name] | undefined> {
    return this.#run(
      (database) =>
        database.get('attributes', [name, key]) as Promise<Attributes[Name] | undefined>,
    );
  }

  writeAttribute<Name extends keyof Attributes>(
    key: string,
    name: Name,
    value: Attributes[Name] | undefined,
  ): Observable<unknown> {
    const write$ = this.#runTransaction((transaction) => {
      const attributes = transaction.objectStore('attributes');
      return [value ? attributes.put(value, [name, key]) : attributes.delete([name, key])];
    }).pipe(
      catchError((error: unknown) =>
        concat(
          // This releases the refused Blobs, and the previous files must not come back.
          name === 'draftFiles'
            ? this.#run((database) => database.delete('attributes', [name, key]))
            : EMPTY,
          throwError(() => error),
        ),
      ),
    );
    const legacyBackend = this.#legacyBackend;
    if (name !== 'draft' || !legacyBackend) return write$;
    // A backup from before this write is out of date, but one made during it is not.
    return legacyBackend
      .readAttribute(key, name)
      .pipe(
        concatMap((backup) =>
          concat(write$, backup ? legacyBackend.writeAttribute(key, name, undefined) : EMPTY),
        ),
      );
  }

  /** The next read imports it. */
  backUpDraft(key: string, draft: Attributes['draft']): Observable<unknown> {
    return this.#legacyBackend?.writeAttribute(key, 'draft', draft) ?? EMPTY;
  }

  listDrafts(scope: string): ReturnType<StorageBackend['listDrafts']> {
    return this.#run((database) => readAttributes(database, 'draft', scope));
  }

  list(scope: string): ReturnType<StorageBackend['list']> {
    return concat(
      this.#importOnce(),
      this.#run((database) => readListFields(database, scope)),
    );
  }

  keepsServerSummaries(): Observable<boolean> {
    return of(true);
  }

  #writeNodes(
    key: string,
    { change, replica, hasReplacedText }: WriteRequest,
    includesFiles: boolean,
  ): Observable<unknown> {
    return this.#runTransaction((transaction) => {
      const nodes = transaction.objectStore('nodes');
      const files = transaction.objectStore('files');
      const attributes = transaction.objectStore('attributes');
      return [
        ...change.nodes.flatMap(([id]): Promise<unknown>[] => {
          const node = replica.nodes.get(id);
          if (!node) return [nodes.put(toTombstone(id), [key, id]), files.delete([key, id])];
          const [json, fileRecord] = toRecords(node);
          const written = nodes.put(json, [key, id]);
          if (!includesFiles || (!hasFileParts(node) && !hasReplacedText)) return [written];
          return [written, fileRecord ? files.put(fileRecord, [key, id]) : files.delete([key, id])];
        }),
        replica.nodes.size
          ? attributes.put(serialize({ nodes: [], ...replica.toHead() }), ['head', key])
          : attributes.delete(['head', key]),
      ];
    });
  }

  /** A deletion or a replacement compacts at once, so that no segment keeps the old text. */
  #compactIfNeeded(key: string, { change, hasReplacedText }: WriteRequest): Observable<unknown> {
    const { nodes, addedIds } = change;
    return defer(() => {
      const recordCount = (this.#recordCounts.get(key) ?? 0) + addedIds.length;
      const isNeeded =
        recordCount >= MAX_RECORD_COUNT || hasReplacedText || nodes.some(([, node]) => !node);
      this.#recordCounts.set(key, recordCount);
      return isNeeded ? this.#compact(key) : EMPTY;
    });
  }

  /** A failure loses nothing: its transaction is aborted, and the records stay. */
  #compact(key: string): Observable<never> {
    return defer(() => {
      this.#recordCounts.set(key, 0);
      return this.#run((database) => compactNodes(database, key));
    }).pipe(
      ignoreElements(),
      catchError(() => EMPTY),
    );
  }

  /** An entry that fails is reported when its conversation is read. */
  #importOnce(): Observable<never> {
    return defer(() => {
      if (this.#hasImported) return EMPTY;
      this.#hasImported = true;
      return this.#importEntries(
        () => true,
        () => EMPTY,
      );
    });
  }

  #importEntries(
    isSelected: (key: string) => boolean,
    onError = (error: unknown): Observable<never> => throwError(() => error),
  ): Observable<never> {
    const legacyBackend = this.#legacyBackend;
    if (!legacyBackend) return EMPTY;
    return legacyBackend.getKeys().pipe(
      concatAll(),
      filter(isSelected),
      concatMap((key) => importLocalStorage(legacyBackend, this, key).pipe(catchError(onError))),
    );
  }

  /** Issues its requests and commits without waiting, so that it also completes while the page unloads. */
  #runTransaction(request: (transaction: Transaction) => Promise<unknown>[]): Observable<unknown> {
    return this.#run(async (database) => {
      const transaction = database.transaction(STORE_NAMES, 'readwrite');
      const { done } = transaction;
      try {
        // Only the transaction's own error says why it failed.
        void Promise.allSettled(request(transaction));
        transaction.commit();
      } catch (error) {
        done.catch(() => undefined);
        transaction.abort();
        throw error;
      }
      await done;
    });
  }

  #run<T>(operation: (database: Database) => Promise<T>): Observable<T> {
    return defer(() => (this.#database ? of(this.#database) : this.#open())).pipe(
      concatMap(operation),
      retry({ count: 1, delay: (error: unknown) => this.#dropLostConnection(error) }),
    );
  }

  #dropLostConnection(error: unknown): Observable<true> {
    if (!CONNECTION_ERROR_NAMES.includes((error as Error).name)) return throwError(() => error);
    this.#database?.close();
    this.#database = undefined;
    return of(true);
  }

  /** It can hang, as when a tab with an older schema does not close its connection. */
  #open(): Observable<Database> {
    const forget = (): void => (this.#database = undefined);
    return defer(async () => {
      const database: Database = await openDB<Schema>(
        `turnstream:${this.#prefix}`,
        SCHEMA_VERSION,
        {
          upgrade: upgradeSchema,
          // A newer version of the app wants to upgrade it.
          blocking: () => (database.close(), forget()),
          terminated: forget,
        },
      );
      // An earlier attempt may have succeeded after its timeout.
      this.#database?.close();
      return (this.#database = database);
    }).pipe(timeoutFirst());
  }
}

/** In a private window, Chromium counts a refused Blob against the quota until its key is deleted. */
async function releaseRefusedBlobs(
  database: Database,
  key: string,
  messageIds: readonly string[],
): Promise<void> {
  const { store, done } = database.transaction('files', 'readwrite');
  const deleteIfMissing = async (id: string): Promise<void> => {
    if (!(await store.count([key, id]))) await store.delete([key, id]);
  };
  await Promise.all([...messageIds.map(deleteIfMissing), done]);
}

async function readConversation(
  database: Database,
  key: string,
): Promise<ReadResult & { readonly recordCount: number; readonly hasRemovedText: boolean }> {
  const transaction = database.transaction(STORE_NAMES);
  const [head, fileRecords, { nodes, recordCount, hasRemovedText, isCorrupt }] = await Promise.all([
    transaction.objectStore('attributes').get(['head', key]),
    transaction.objectStore('files').getAll(getKeyRange(key)),
    readNodes(transaction, key),
  ]);
  if (head === undefined && !nodes.length && !isCorrupt) return { recordCount, hasRemovedText };
  const fileRecordsById = new Map(fileRecords.map((record) => [record.messageId, record]));
  for (const [index, node] of nodes.entries()) {
    if (!hasFileParts(node)) continue;
    nodes[index] = await attachFiles(node, fileRecordsById.get(node.message.id));
  }
  const error = isCorrupt ? createCorruptError(key) : undefined;
  const messagesOnly = { nodes, turns: [], requests: [] };
  try {
    return {
      state: head === undefined ? messagesOnly : { ...deserialize(head as string, key), nodes },
      error,
      recordCount,
      hasRemovedText,
    };
  } catch (headError) {
    return { state: messagesOnly, error: headError, isReadOnly: true, recordCount, hasRemovedText };
  }
}

async function readListFields(
  database: Database,
  scope: string,
): Promise<[string, Partial<Summary> & Label][]> {
  const fields = new Map<string, Partial<Summary> & Label>();
  for (const name of ['summary', 'label'] as const) {
    for (const [key, value] of await readAttributes(database, name, scope)) {
      fields.set(key, { ...fields.get(key), ...value });
    }
  }
  return [...fields];
}

async function readAttributes<Name extends keyof Attributes>(
  database: Database,
  name: Name,
  scope: string,
): Promise<[key: string, value: Attributes[Name]][]> {
  const { store } = database.transaction('attributes');
  const range = IDBKeyRange.bound([name, scope], [name, `${scope}\uffff`]);
  const [keys, values] = await Promise.all([store.getAllKeys(range), store.getAll(range)]);
  return keys.map(([, key], index) => [key, values[index] as Attributes[Name]]);
}
