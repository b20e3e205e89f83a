import {
  EMPTY,
  catchError,
  concatMap,
  expand,
  last,
  map,
  of,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import { isStreamError, type Http } from 'turnstream';
import { createListReader, readRun, readState } from './decode';
import type { LangGraphThreadState, Run } from './wire';

/** Servers differ in the order of runs, so a search needs all of them. */
const MAX_RUN_COUNT = 1000;

/** Emits the state at `checkpointId`, by default the latest. It is empty for a missing thread. */
export function getState(
  http: Http,
  threadId: string,
  checkpointId?: string,
): Observable<LangGraphThreadState> {
  const path = ['threads', threadId, 'state', ...(checkpointId ? [checkpointId] : [])];
  return http.json({ path }).pipe(map(readState), defaultIfNotFound<LangGraphThreadState>({}));
}

/** Emits the checkpoints of all branches, newest first. It reads pages until `isSufficient`. */
export function readHistory(
  http: Http,
  threadId: string,
  query: { readonly limit: number; readonly select?: readonly string[] },
  isSufficient: (states: readonly LangGraphThreadState[]) => boolean = () => false,
): Observable<readonly LangGraphThreadState[]> {
  const getPage = (
    states: readonly LangGraphThreadState[],
  ): Observable<{ states: LangGraphThreadState[]; hasMore: boolean }> => {
    const checkpoint_id = states.at(-1)?.checkpoint?.checkpoint_id;
    const body = {
      ...query,
      before: checkpoint_id ? { configurable: { checkpoint_id } } : undefined,
    };
    return http.json({ path: ['threads', threadId, 'history'], body, idempotent: true }).pipe(
      map(createListReader(readState)),
      map((page) => ({ states: [...states, ...page], hasMore: page.length >= query.limit })),
    );
  };
  return getPage([]).pipe(
    expand(({ states, hasMore }) => (hasMore && !isSufficient(states) ? getPage(states) : EMPTY)),
    last(),
    map(({ states }) => states),
  );
}

export function getRun(http: Http, threadId: string, runId: string): Observable<Run> {
  return http.json({ path: ['threads', threadId, 'runs', runId] }).pipe(map(readRun));
}

/** Emits the runs that have `status`, by default all, oldest first. */
export function listRuns(http: Http, threadId: string, status?: string): Observable<Run[]> {
  const query = { status, limit: MAX_RUN_COUNT };
  return http.json({ path: ['threads', threadId, 'runs'], query }).pipe(
    map(createListReader(readRun)),
    map((runs) => runs.sort((a, b) => (a.created_at ?? '').localeCompare(b.created_at ?? ''))),
    defaultIfNotFound<Run[]>([]),
  );
}

/** Reads the statuses in the order that a run has them, so that it cannot be missed in between. */
export function listActiveRuns(http: Http, threadId: string): Observable<Run[]> {
  return listRuns(http, threadId, 'pending').pipe(
    concatMap((pendingRuns) =>
      listRuns(http, threadId, 'running').pipe(map((runs) => [...runs, ...pendingRuns])),
    ),
  );
}

export function cancelRun(http: Http, threadId: string, runId: string): Observable<unknown> {
  const path = ['threads', threadId, 'runs', runId, 'cancel'];
  // With `wait`, the next run starts from a settled state.
  return http
    .json({ method: 'POST', path, query: { wait: 'true' }, idempotent: true })
    .pipe(defaultIfNotFound<unknown>(undefined));
}

/** Ends the graph where it is, without running a node. */
export function clearTasks(http: Http, threadId: string): Observable<unknown> {
  const body = { values: null, as_node: '__end__' };
  return http.json({ path: ['threads', threadId, 'state'], body, idempotent: true });
}

export function defaultIfNotFound<T>(value: T): OperatorFunction<T, T> {
  return catchError((error: unknown) => {
    if (isStreamError(error) && error.code === 'not_found') return of(value);
    throw error;
  });
}
