import {
  BehaviorSubject,
  EMPTY,
  ReplaySubject,
  Subject,
  catchError,
  concat,
  concatAll,
  defer,
  endWith,
  expand,
  filter,
  ignoreElements,
  lastValueFrom,
  map,
  of,
  startWith,
  switchMap,
  takeLast,
  takeUntil,
  tap,
  throttle,
  type Observable,
} from 'rxjs';
import type { Agent } from '../agent/agent';
import { StreamError, toErrorData, toStreamError } from '../errors/stream-error';
import type { ConversationSummary, ConversationSummaryPage } from '../model/conversation-summary';
import type { ErrorData } from '../model/error-data';
import { reconnect } from '../operators/reconnect';
import type { Http } from '../transport/http';
import { upsert } from '../util/upsert';
import { assertCapability } from './assert-capability';
import type { CatalogEntry, ConversationCatalog, ConversationStorage } from './storage';

const DEFAULT_PAGE_SIZE = 20;
/** A server that filters after paging can send empty pages. This many are skipped in one load. */
const MAX_EMPTY_PAGES = 10;

/** Options of `openConversationList`. */
export interface ConversationListOptions {
  /** Lists the conversations and keeps their titles, unless the server does. */
  readonly storage?: ConversationStorage | undefined;
  /** How many of the storage's conversations a page has. Default: 20. */
  readonly pageSize?: number | undefined;
}

/** A conversation list as immutable data. */
export interface ConversationListState {
  /** Newest first. */
  readonly items: readonly ConversationSummary[];
  readonly hasMore: boolean;
  readonly loading: boolean;
  readonly error: ErrorData | null;
  /** Whether the server or a storage can keep a title. */
  readonly canRename: boolean;
  /** Whether the server or storage that lists the conversations can delete them. */
  readonly canDelete: boolean;
}

/** An agent's conversations. Its commands never reject: a failure goes to `state.error`. */
export interface ConversationList {
  readonly state: ConversationListState;
  /** The current state, then each change. It completes on `close()`. */
  readonly state$: Observable<ConversationListState>;
  /** Adds the next page, if `hasMore`. */
  loadMore(): Promise<void>;
  /** Loads the newest entries again. Changes that go through the storage need no call. */
  refresh(): Promise<void>;
  /** Renames on the server where the protocol can, else in the storage. A blank title restores the default. */
  renameConversation(id: string, title: string): Promise<void>;
  /**
   * Deletes a conversation from the server that lists it and from the storage, which empties it
   * wherever it is open. If that server cannot delete, it fails with `capability_disabled`.
   */
  deleteConversation(id: string): Promise<void>;
  /** Stops loading. A pending rename or deletion still finishes. */
  close(): void;
}

/** What the list has loaded. */
interface Sources {
  /** `undefined` until the storage has been read. */
  readonly entries: readonly CatalogEntry[] | undefined;
  readonly serverItems: readonly ConversationSummary[];
  /** `undefined` until the first page has loaded, and `null` after the last. */
  readonly nextCursor: string | null | undefined;
  readonly pageCount: number;
}

const NO_SOURCES: Sources = {
  entries: undefined,
  serverItems: [],
  nextCursor: undefined,
  pageCount: 1,
};

/**
 * Opens the list of an agent's conversations: the server's where the protocol has one, and otherwise
 * the storage's. `close()` it when you are done.
 *
 * @example
 * const list = openConversationList(agent, { storage });
 * list.state$.subscribe(({ items }) => render(items));
 */
export function openConversationList(
  agent: Pick<Agent, 'connection' | 'call'> & {
    readonly definition: Pick<
      Agent['definition'],
      'list' | 'renameConversation' | 'deleteConversation'
    >;
  },
  { storage, pageSize = DEFAULT_PAGE_SIZE }: ConversationListOptions = {},
): ConversationList {
  if (!(pageSize >= 1)) {
    throw new StreamError(
      'invalid_request',
      `openConversationList(): pageSize must be at least 1, but is ${pageSize}.`,
    );
  }
  const { definition } = agent;
  const isListedByServer = !!definition.list;
  const catalog = storage?.getCatalog(agent);
  const state$ = new BehaviorSubject<ConversationListState>({
    items: [],
    hasMore: false,
    loading: true,
    error: null,
    canRename: !!(definition.renameConversation ?? catalog),
    canDelete: !!(isListedByServer ? definition.deleteConversation : catalog),
  });
  const jobs$ = new Subject<Observable<unknown>>();
  const closed$ = new ReplaySubject<void>();
  let sources = NO_SOURCES;
  jobs$.pipe(concatAll()).subscribe();

  const update = (fields: Partial<ConversationListState>): void => {
    const allItems = selectItems(sources, isListedByServer);
    const items = isListedByServer ? allItems : allItems.slice(0, sources.pageCount * pageSize);
    const hasMore = isListedByServer ? !!sources.nextCursor : items.length < allItems.length;
    state$.next({ ...state$.value, items, hasMore, ...fields });
  };
  const requireCatalog = (method: string): ConversationCatalog => {
    if (catalog) return catalog;
    throw new StreamError(
      'capability_disabled',
      `${method}() needs the storage option for this agent.`,
    );
  };
  const readCatalog = (): Observable<Partial<Sources>> =>
    isListedByServer && !catalog
      ? of({})
      : requireCatalog('openConversationList').entries$.pipe(
          map((entries) => applyEntries(sources, entries)),
          takeUntil(closed$),
        );
  const callServer = <T>(operation: (http: Http) => Observable<T> | undefined): Observable<T> =>
    agent.call((http) => operation(http) ?? EMPTY).pipe(reconnect());
  const readPage = (cursor: string | undefined): Observable<Partial<Sources>> => {
    if (!isListedByServer) return of({});
    return callServer((http) => definition.list?.(cursor, http)).pipe(
      expand(({ items, nextCursor }, index) =>
        !items.length && nextCursor && index < MAX_EMPTY_PAGES
          ? callServer((http) => definition.list?.(nextCursor, http))
          : EMPTY,
      ),
      takeLast(1),
      map((page) =>
        cursor === undefined ? applyFirstPage(sources, page) : appendPage(sources, page),
      ),
      takeUntil(closed$),
    );
  };
  const renameEntry = (id: string, title: string): Observable<Partial<Sources>> => {
    if (!definition.renameConversation) {
      return requireCatalog('renameConversation').rename(id, title);
    }
    return concat(
      callServer((http) => definition.renameConversation?.(id, title, http)).pipe(
        map((item) => ({ serverItems: upsert(sources.serverItems, [item], getId) })),
      ),
      // A stored title would hide the server's. This also makes the other tabs refresh.
      catalog?.rename(id, '') ?? EMPTY,
    );
  };
  const deleteEntry = (id: string): Observable<Partial<Sources>> => {
    if (!isListedByServer) return requireCatalog('deleteConversation').delete(id, false);
    assertCapability(
      definition.deleteConversation,
      "deleteConversation(): this agent's server lists conversations, but cannot delete them.",
    );
    return concat(
      callServer((http) => definition.deleteConversation?.(id, http)).pipe(ignoreElements()),
      defer(() => of({ serverItems: sources.serverItems.filter((item) => item.id !== id) })),
      catalog?.delete(id, true) ?? EMPTY,
    );
  };
  /** Runs the steps in order, after those of earlier commands, and applies each result. */
  const runJob = (...steps: (() => Observable<Partial<Sources>>)[]): Promise<void> => {
    const done$ = new Subject<never>();
    const promise = lastValueFrom(
      done$.pipe(takeUntil(state$.pipe(ignoreElements(), endWith(true)))),
      { defaultValue: undefined },
    );
    jobs$.next(
      concat(...steps.map((step) => defer(step))).pipe(
        // A server's page is kept if the storage then fails.
        tap({
          next: (patch) => (sources = { ...sources, ...patch }),
          complete: () => update({ loading: false, error: null }),
        }),
        catchError((cause: unknown) => {
          update({ loading: false, error: toErrorData(toStreamError(cause, 'storage_error')) });
          return EMPTY;
        }),
        tap({ complete: () => done$.complete() }),
      ),
    );
    return promise;
  };
  const refresh = (): Promise<void> => runJob(() => readPage(undefined), readCatalog);

  void refresh();
  // After a logout the server must not be called with the credentials of the user who has left.
  const changes$ = catalog?.changes$ ?? EMPTY;
  const updates$ = changes$.pipe(
    filter((change) => change === 'updated'),
    throttle(() => refresh(), { leading: true, trailing: true }),
  );
  changes$
    .pipe(
      filter((change) => change === 'cleared'),
      tap(() => void runJob(() => of(NO_SOURCES))),
      startWith(undefined),
      // This drops a refresh that the throttle has deferred.
      switchMap(() => updates$),
      takeUntil(closed$),
    )
    .subscribe();

  return {
    get state() {
      return state$.value;
    },
    state$: state$.asObservable(),
    refresh,
    loadMore() {
      const { hasMore, loading } = state$.value;
      if (!hasMore || loading) return Promise.resolve();
      update({ loading: true });
      return runJob(() =>
        isListedByServer
          ? readPage(sources.nextCursor ?? undefined)
          : of({ pageCount: sources.pageCount + 1 }),
      );
    },
    renameConversation: (id, title) => runJob(() => renameEntry(id, title.trim()), readCatalog),
    deleteConversation: (id) => runJob(() => deleteEntry(id), readCatalog),
    close() {
      jobs$.complete();
      closed$.next();
      state$.complete();
    },
  };
}

function getId({ id }: { readonly id: string }): string {
  return id;
}

/**
 * Removes what another tab has deleted since the last read, because a refresh loads only the first
 * page. An earlier deletion hides nothing: if the server lists that id, it has been used again.
 */
function applyEntries(sources: Sources, entries: readonly CatalogEntry[]): Partial<Sources> {
  const deletedIds = new Set(entries.filter(({ isDeleted }) => isDeleted).map(getId));
  for (const { id, isDeleted } of sources.entries ?? entries) if (isDeleted) deletedIds.delete(id);
  return { entries, serverItems: sources.serverItems.filter(({ id }) => !deletedIds.has(id)) };
}

function appendPage(
  { serverItems }: Pick<Sources, 'serverItems'>,
  { items, nextCursor = null }: ConversationSummaryPage,
): Partial<Sources> {
  return { serverItems: upsert(serverItems, items, getId), nextCursor };
}

/** The page replaces the items of its time range, so one that the server has deleted is removed. */
function applyFirstPage(sources: Sources, page: ConversationSummaryPage): Partial<Sources> {
  const startTime = page.items.at(-1)?.updatedAt ?? Infinity;
  const olderItems = sources.serverItems.filter(({ updatedAt }) => updatedAt <= startTime);
  // Without an overlap there may be a gap, which only the new cursor reaches.
  const hasOverlap = sources.serverItems.some(({ updatedAt }) => updatedAt >= startTime);
  return page.nextCursor && hasOverlap
    ? { ...appendPage({ serverItems: olderItems }, page), nextCursor: sources.nextCursor }
    : appendPage(NO_SOURCES, page);
}

function selectItems(
  { entries = [], serverItems }: Sources,
  isListedByServer: boolean,
): ConversationSummary[] {
  const entriesById = new Map(entries.map((entry) => [entry.id, entry]));
  const listed = isListedByServer
    ? serverItems
    : entries.filter(({ updatedAt }) => updatedAt !== undefined);
  return listed
    .map(({ id, title, updatedAt = 0 }) => {
      const entry = entriesById.get(id);
      return { id, title: entry?.customTitle ?? (title || (entry?.title ?? '')), updatedAt };
    })
    .sort((a, b) => b.updatedAt - a.updatedAt);
}
