import { EMPTY, catchError, expand, map, of, reduce, type Observable } from 'rxjs';
import { StreamError, isStreamError, type Http, type HttpRequest } from 'turnstream';
import { readCard, readResult, readTask, readTaskPage } from './decode';
import { omitAnsweredQuestion } from './task-status';
import type { A2AAgentCard, A2ATask } from './wire';

/** Without it, a server assumes version 0.3. */
const VERSION_HEADERS = { 'a2a-version': '1.0' };
const MAX_PAGE_SIZE = 100;

const RPC_ERROR_CODES = {
  notCancelable: '-32002',
  unsupported: '-32004',
  methodNotFound: '-32601',
} as const;

/** The JSON-RPC interface of one agent. */
export interface Rpc {
  readonly card: A2AAgentCard;
  readonly isStreaming: boolean;
  createRequest(method: string, params: object): HttpRequest;
}

export function fetchCard(http: Http): Observable<A2AAgentCard> {
  const path = ['.well-known', 'agent-card.json'];
  return http.json({ path, headers: VERSION_HEADERS }).pipe(map(readCard));
}

/** Only the path of the card's URL is used, so that a card cannot redirect the credentials. */
export function createRpc(card: A2AAgentCard, endpoint: string): Rpc {
  const { url, tenant } =
    card.supportedInterfaces?.find(
      ({ protocolBinding, protocolVersion = '1' }) =>
        protocolBinding === 'JSONRPC' && /^1\b/.test(protocolVersion),
    ) ?? {};
  if (url === undefined) {
    throw new StreamError(
      'protocol_error',
      `The agent card of "${card.name}" has no JSONRPC entry for A2A 1.x in supportedInterfaces.`,
    );
  }
  const [segments, baseSegments] = [getPathSegments(url), getPathSegments(endpoint)];
  const isUnderEndpoint = baseSegments.every((segment, index) => segment === segments[index]);
  const path = segments.slice(isUnderEndpoint ? baseSegments.length : 0);
  return {
    card,
    isStreaming: card.capabilities?.streaming === true,
    createRequest: (method, params) => ({
      path,
      headers: VERSION_HEADERS,
      body: { jsonrpc: '2.0', id: 1, method, params: { ...(tenant && { tenant }), ...params } },
    }),
  };
}

export function getTask(http: Http, rpc: Rpc, id: string): Observable<A2ATask> {
  return callMethod(http, rpc, 'GetTask', { id }).pipe(
    map((result) => omitAnsweredQuestion(readTask(result))),
  );
}

/** Succeeds also if the task has ended. */
export function cancelTask(http: Http, rpc: Rpc, id: string): Observable<unknown> {
  return callMethod(http, rpc, 'CancelTask', { id }).pipe(
    catchError((error: unknown) => {
      if (!hasRpcCode(error, RPC_ERROR_CODES.notCancelable)) throw error;
      // The same code reports a running task that the agent refuses to cancel.
      return getTask(http, rpc, id).pipe(
        map(({ status: { state } }) => {
          if (/SUBMITTED|WORKING|REQUIRED/.test(state ?? '')) throw error;
        }),
      );
    }),
  );
}

/** Emits the tasks of a context, oldest first, or `undefined` if the server cannot list them. */
export function listTasks(
  http: Http,
  rpc: Rpc,
  contextId: string,
): Observable<A2ATask[] | undefined> {
  const params = { contextId, includeArtifacts: true, pageSize: MAX_PAGE_SIZE };
  const getPage = (pageToken?: string): Observable<ReturnType<typeof readTaskPage>> =>
    callMethod(http, rpc, 'ListTasks', { ...params, pageToken }).pipe(map(readTaskPage));
  return getPage().pipe(
    expand(({ nextPageToken }) => (nextPageToken ? getPage(nextPageToken) : EMPTY)),
    reduce((allTasks: A2ATask[], { tasks }) => allTasks.concat(tasks ?? []), []),
    map((tasks) => tasks.reverse().map((task) => omitAnsweredQuestion(task))),
    catchError((error: unknown) => {
      if (isUnsupported(error)) return of(undefined);
      throw error;
    }),
  );
}

/** Emits the task that has the message with `messageId`, or `undefined`. */
export function findTask(
  http: Http,
  rpc: Rpc,
  contextId: string,
  messageId: string,
): Observable<A2ATask | undefined> {
  return listTasks(http, rpc, contextId).pipe(
    map((tasks) =>
      tasks?.findLast(({ history }) => history?.some((item) => item.messageId === messageId)),
    ),
  );
}

export function isUnsupported(error: unknown): boolean {
  return hasRpcCode(error, RPC_ERROR_CODES.methodNotFound, RPC_ERROR_CODES.unsupported);
}

function hasRpcCode(error: unknown, ...codes: readonly string[]): boolean {
  return isStreamError(error) && codes.includes(error.serverCode ?? '');
}

function callMethod(http: Http, rpc: Rpc, method: string, params: object): Observable<unknown> {
  return http
    .json({ ...rpc.createRequest(method, params), idempotent: true })
    .pipe(map(readResult));
}

function getPathSegments(url: string): string[] {
  return new URL(url, 'http://base').pathname.split('/').filter(Boolean).map(decodeURIComponent);
}
