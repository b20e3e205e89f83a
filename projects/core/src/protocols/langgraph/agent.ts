import { EMPTY, concatMap, defer, filter, startWith, type Observable } from 'rxjs';
import {
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type Http,
  type RunRequest,
} from 'turnstream';
import { createAgent, createId } from 'turnstream/internal';
import { rebaseExtra } from './branch-values';
import { getState, listActiveRuns } from './calls';
import { getCheckpointId, loadBranches } from './checkpoints';
import type { LangGraphEvent } from './events';
import type { LangGraphExtra } from './extra';
import { isLocalMessage } from './from-wire';
import { createRun, joinRun } from './read-stream';
import { reduce } from './reduce';
import { createRunBody, runTurn, type LangGraphTurnOptions, type RunOptions } from './send';
import { stopTurn } from './stop';
import { toThreadId } from './thread-id';
import { deleteThread, listThreads, renameThread } from './threads';

/** Options of {@link langGraph}. `endpoint` is the URL that `/threads` is under. */
export interface LangGraphOptions<State extends object = Record<string, unknown>>
  extends ConnectionOptions, LangGraphTurnOptions<State> {
  /** The name of a graph, or the id of an assistant. Default: `agent`. */
  readonly assistantId?: string;
}

/** An agent for a LangGraph server, whose graph has a state of the type `State`. */
export interface LangGraphAgent<State extends object = Record<string, unknown>> extends Agent<
  LangGraphEvent,
  LangGraphExtra<State>,
  LangGraphTurnOptions<State>
> {
  /**
   * Creates one run on subscription, and completes after its last event.
   *
   * @param input - The user's text, or the answers to the thread's interrupts by their ids.
   * @param options - Without a `conversationId`, the run has a new thread.
   */
  turn(
    input: string | { readonly resume: unknown },
    options?: LangGraphTurnOptions<State> & CallOptions & { readonly conversationId?: string },
  ): Observable<LangGraphEvent>;
}

/**
 * Creates an agent for a LangGraph server. A conversation is a thread.
 *
 * @example
 * openConversation(langGraph<{ todos: string[] }>({ endpoint: '/api/langgraph' }));
 */
export function langGraph<State extends object = Record<string, unknown>>(
  options: LangGraphOptions<NoInfer<State>>,
): LangGraphAgent<State> {
  const { assistantId = 'agent' } = options;
  const resolveOptions = ({ input, body }: LangGraphTurnOptions<State>): RunOptions => ({
    assistantId,
    input: { ...options.input, ...input },
    body: { ...options.body, ...body },
  });
  const extra: LangGraphExtra<State> = { values: {} };

  return createAgent({
    connection: options,
    history: 'server',
    extra,
    capabilities: { answers: true, rewrite: true },
    replaysByKey: true,
    run: (request: RunRequest<LangGraphExtra<State>, LangGraphTurnOptions<State>>, http) =>
      runTurn(http, resolveOptions(request.options), request),
    reduce,
    isLocalMessage,
    rebaseExtra,
    load: ({ id }, http, isLive) => loadThread(http, toThreadId(id ?? ''), isLive),
    list: (cursor, http) => listThreads(http, assistantId, cursor),
    renameConversation: (id, title, http) => renameThread(http, toThreadId(id), title),
    deleteConversation: (id, http) => deleteThread(http, toThreadId(id)),
    stop: (state, http) => stopTurn(http, state),
    calls: (call): Pick<LangGraphAgent<State>, 'turn'> => ({
      turn: (input, turnOptions = {}) =>
        call(
          (http) =>
            defer(() => {
              const { conversationId = createId() } = turnOptions;
              const start =
                typeof input === 'string'
                  ? { messages: [{ type: 'human', id: createId(), content: input }] }
                  : { command: input, strict_resume: true };
              const body = createRunBody(resolveOptions(turnOptions), start, conversationId);
              return createRun(http, toThreadId(conversationId), body);
            }),
          turnOptions,
        ),
    }),
  });
}

/** The runs are read before the state, so that one that ends in between is in the state. */
function loadThread(http: Http, threadId: string, isLive: boolean): Observable<LangGraphEvent> {
  return listActiveRuns(http, threadId).pipe(
    concatMap(([run]) =>
      getState(http, threadId).pipe(
        filter((head) => !!(run ?? getCheckpointId(head))),
        concatMap((head) =>
          loadBranches(http, threadId, head).pipe(
            concatMap((branches) => {
              const runId = run?.run_id;
              return (runId && isLive ? joinRun(http, threadId, runId) : EMPTY).pipe(
                startWith<LangGraphEvent>({ type: 'history', head, branches, runId }),
              );
            }),
          ),
        ),
      ),
    ),
  );
}
