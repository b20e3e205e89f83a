import {
  EMPTY,
  catchError,
  concatMap,
  defer,
  filter,
  map,
  merge,
  of,
  startWith,
  take,
  throwIfEmpty,
  type Observable,
} from 'rxjs';
import {
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type ConversationState,
  type Http,
  type RunRequest,
} from 'turnstream';
import { PendingRuns, compact, createAgent, createId } from 'turnstream/internal';
import { cancelTask, createRpc, fetchCard, findTask, getTask, listTasks, type Rpc } from './calls';
import type { A2AEvent } from './events';
import type { A2AExtra } from './extra';
import { toParts } from './from-wire';
import { TaskReader } from './read-stream';
import { reduce } from './reduce';
import { isLocalMessage } from './reduce-history';
import { getFinalStatus, getQuestionId } from './task-status';
import { toAnswerParts, toWireParts, type A2AInput } from './to-wire';
import type { A2AAgentCard, A2APart, A2ATask } from './wire';

type State = ConversationState<A2AExtra>;
type Request = RunRequest<A2AExtra, A2ATurnOptions, A2AInput>;

/** Options of {@link a2a}. `endpoint` is the URL that `/.well-known/agent-card.json` is under. */
export interface A2AOptions extends ConnectionOptions {
  /** Used instead of the server's card, which is then not requested. */
  readonly card?: A2AAgentCard;
  /** The delay between two reads of a task, for an agent that does not stream. Default: 1,000. */
  readonly pollIntervalMs?: number;
}

/** The options of one turn. */
export interface A2ATurnOptions {
  /** The request's `metadata`. */
  readonly metadata?: Readonly<Record<string, unknown>>;
}

/** An agent that speaks A2A 1.0 over JSON-RPC. */
export interface A2AAgent extends Agent<A2AEvent, A2AExtra, A2ATurnOptions, A2AInput> {
  /** Sends one message on subscription, and completes when its task ends or asks a question. */
  turn(
    input: string | A2AInput,
    options?: A2ATurnOptions &
      CallOptions & { readonly contextId?: string; readonly taskId?: string },
  ): Observable<A2AEvent>;
  /** Emits the agent card. */
  getCard(options?: CallOptions): Observable<A2AAgentCard>;
}

/**
 * Creates an agent for an A2A server. A conversation is a context, and each turn is a task.
 *
 * @example
 * openConversation(a2a({ endpoint: '/api/agent' }));
 */
export function a2a(options: A2AOptions): A2AAgent {
  const { endpoint, pollIntervalMs = 1000 } = options;
  const pendingRuns = new PendingRuns();
  const withCard = <T>(
    http: Http,
    knownCard: A2AAgentCard | undefined,
    call: (card: A2AAgentCard) => Observable<T>,
  ): Observable<T> => {
    const card = knownCard ?? options.card;
    return card ? defer(() => call(card)) : fetchCard(http).pipe(concatMap(call));
  };
  const withRpc = <T>(
    http: Http,
    knownCard: A2AAgentCard | undefined,
    call: (rpc: Rpc, reader: TaskReader) => Observable<T>,
  ): Observable<T> =>
    withCard(http, knownCard, (card) => {
      const rpc = createRpc(card, endpoint);
      return call(rpc, new TaskReader(http, rpc, pollIntervalMs));
    });

  return createAgent({
    connection: options,
    history: 'server',
    capabilities: { answers: true },
    replaysByKey: true,
    selectStoredExtra: ({ id, extra: { contextId } }) =>
      contextId && contextId !== id ? { contextId } : undefined,
    isLocalMessage,
    run: (request: Request, http) =>
      withRpc(http, request.state.extra.card, (rpc, reader) => {
        const trackedHttp = pendingRuns.track(http, request.state, () => reader.taskId);
        return runTask(trackedHttp, rpc, reader, request);
      }),
    reduce,
    toParts: ({ parts }) => toParts(parts),
    load: (state, http, isLive) =>
      withRpc(http, state.extra.card, (rpc, reader) =>
        listTasks(http, rpc, getContextId(state)).pipe(
          concatMap((tasks) =>
            replayTasks(reader, tasks, isLive).pipe(
              startWith<A2AEvent>({ type: 'card', card: rpc.card }),
            ),
          ),
        ),
      ),
    stop: (state, http) =>
      withRpc(http, state.extra.card, (rpc) => stopTask(http, rpc, state, pendingRuns)),
    calls: (call): Pick<A2AAgent, 'turn' | 'getCard' | 'with'> => ({
      // The path of each request depends on `endpoint`.
      with: (overrides) => a2a({ ...options, ...overrides }),
      turn: (input, turnOptions = {}) =>
        call((http) => {
          const { contextId, taskId, metadata } = turnOptions;
          const parts = typeof input === 'string' ? [{ text: input }] : input.parts;
          return withRpc(http, undefined, (_rpc, reader) =>
            reader.send(
              http,
              {
                messageId: createId(),
                role: 'ROLE_USER',
                parts,
                ...compact({ contextId, taskId }),
              },
              { metadata },
            ),
          );
        }, turnOptions),
      getCard: (callOptions) =>
        call((http) => withCard(http, undefined, (card) => of(card)), callOptions),
    }),
  });
}

function getContextId({ id, extra }: State): string {
  return extra.contextId ?? id ?? '';
}

function runTask(http: Http, rpc: Rpc, reader: TaskReader, request: Request): Observable<A2AEvent> {
  const { state, input, messageId, options, answers, isRetry } = request;
  const contextId = getContextId(state);
  const params = { metadata: options.metadata };
  const createMessage = (id: string, parts: readonly A2APart[]) =>
    ({ messageId: id, role: 'ROLE_USER', parts, contextId }) as const;

  const answered = answers.at(-1);
  if (answered) {
    const { id: questionId, native } = answered.request;
    const taskId = String(native?.['taskId']);
    const message = { ...createMessage(createId(), toAnswerParts(answered.answer)), taskId };
    // Another tab may have answered, and the server would take this for the next answer.
    return getTask(http, rpc, taskId).pipe(
      concatMap((task) =>
        getQuestionId(taskId, task.status) === questionId
          ? reader.send(http, message, params, questionId)
          : reader.follow(task),
      ),
    );
  }

  const send$ = defer(() => toWireParts(input)).pipe(
    concatMap((parts) => reader.send(http, createMessage(messageId, parts), params)),
  );
  if (!isRetry) return send$;
  const { task: latestTask } = state.extra;
  if (latestTask && request.messages.at(-1)?.role === 'assistant') {
    return getTask(http, rpc, latestTask.id).pipe(concatMap((task) => reader.follow(task)));
  }
  return findTurnTask(http, rpc, state, messageId).pipe(
    concatMap((task) => (task ? reader.follow(task) : send$)),
  );
}

function findTurnTask(
  http: Http,
  rpc: Rpc,
  state: State,
  messageId: string,
): Observable<A2ATask | undefined> {
  const { task } = state.extra;
  return task?.messageId === messageId
    ? getTask(http, rpc, task.id)
    : findTask(http, rpc, getContextId(state), messageId);
}

function replayTasks(
  reader: TaskReader,
  tasks: readonly A2ATask[] | undefined,
  isLive: boolean,
): Observable<A2AEvent> {
  if (!tasks) return EMPTY;
  const task = tasks.at(-1);
  const history: A2AEvent = { type: 'history', tasks };
  if (!task) return of(history);
  const isOpen = getFinalStatus(task.status) ? !!getQuestionId(task.id, task.status) : isLive;
  return (isOpen ? reader.follow(task) : EMPTY).pipe(startWith(history));
}

function stopTask(
  http: Http,
  rpc: Rpc,
  state: State,
  pendingRuns: PendingRuns,
): Observable<unknown> {
  const sending = state.messages.find(({ status }) => status === 'sending');
  if (!sending) return state.extra.task ? cancelTask(http, rpc, state.extra.task.id) : EMPTY;
  const listedId$ = findTurnTask(http, rpc, state, sending.id).pipe(
    map((task) => task?.id),
    filter((id) => id !== undefined),
  );
  // A server may list a task only after its first event, or not at all.
  const streamedId$ = pendingRuns
    .waitForId(state)
    .pipe(catchError((error: unknown) => listedId$.pipe(throwIfEmpty(() => error))));
  return merge(streamedId$, listedId$).pipe(
    take(1),
    concatMap((id) => cancelTask(http, rpc, id)),
  );
}
