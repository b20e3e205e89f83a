import {
  catchError,
  concatMap,
  connect,
  filter,
  map,
  merge,
  take,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import { isStreamError, type AnsweredRequest, type Http, type RunRequest } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import { getState, listRuns } from './calls';
import { findBranchTip, findFirstCheckpoint, getCheckpointId, getParentId } from './checkpoints';
import type { LangGraphEvent } from './events';
import { createMissingResults, isMissingResult } from './missing-results';
import { createFinalEvents, createRun, joinRun, type RunBody } from './read-stream';
import { getInterrupt, toResume } from './requests';
import { toThreadId } from './thread-id';
import {
  getInterrupts,
  getMessages,
  isRunActive,
  type LangGraphMessage,
  type LangGraphThreadState,
  type Run,
} from './wire';

/** Options that are set on the agent and that a turn can override. */
export interface LangGraphTurnOptions<State extends object = Record<string, unknown>> {
  /** State to send beside the user's message. */
  readonly input?: Partial<State>;
  /** Additional fields of the run, such as `config`, `context` or `stream_subgraphs`. */
  readonly body?: Readonly<Record<string, unknown>>;
}

export interface RunOptions extends LangGraphTurnOptions<object> {
  readonly assistantId: string;
}

type Request = RunRequest<object, LangGraphTurnOptions<object>, unknown>;
/** What a run starts from: messages, or a `command`, at a checkpoint. */
type RunStart = Readonly<Record<string, unknown>> & {
  readonly messages?: readonly LangGraphMessage[];
};

/** @param turnKey - Identifies the runs of one turn, to find them again and to stop them. */
export function createRunBody(
  { assistantId, input, body = {} }: RunOptions,
  { messages, ...start }: RunStart,
  conversationId: string,
  turnKey?: string,
): RunBody {
  return {
    assistant_id: assistantId,
    stream_mode: ['messages-tuple', 'values', 'updates', 'custom'],
    stream_resumable: true,
    on_disconnect: 'continue',
    if_not_exists: 'create',
    multitask_strategy: 'enqueue',
    ...body,
    ...start,
    ...(messages && { input: { ...input, messages } }),
    // A new thread inherits it, which gives the list the conversation's id.
    metadata: {
      ...(body['metadata'] as object),
      conversation_id: conversationId,
      turn_key: turnKey,
    },
  };
}

/** Emits the events of one request of a conversation's turn. */
export function runTurn(
  http: Http,
  options: RunOptions,
  request: Request,
): Observable<LangGraphEvent> {
  const { state, answers, idempotencyKey, isRetry } = request;
  const conversationId = state.id ?? '';
  const threadId = toThreadId(conversationId);
  const startRun = (start: RunStart): Observable<LangGraphEvent> =>
    createRun(http, threadId, createRunBody(options, start, conversationId, idempotencyKey));
  const isWaiting = isRetry && request.messages.at(-1)?.role === 'assistant';
  if (answers.length || isWaiting) return sendAnswers(http, threadId, answers, startRun);

  const send$ = findRunStart(http, threadId, request).pipe(concatMap(startRun));
  if (!isRetry) return send$;
  return listRuns(http, threadId).pipe(
    concatMap((runs) => {
      const ownRuns = runs.filter(({ metadata }) => metadata?.['turn_key'] === idempotencyKey);
      const run = ownRuns.at(-1);
      if (!run) return send$;
      if (isRunActive(run) || run.status === 'success') return joinRun(http, threadId, run.run_id);
      // Starting again would repeat the tools of a run that has stored a reply.
      return getState(http, threadId).pipe(
        concatMap((head) =>
          hasReplyFrom(head, ownRuns) ? createFinalEvents(head, run.status) : send$,
        ),
      );
    }),
  );
}

function hasReplyFrom(state: LangGraphThreadState, runs: readonly Run[]): boolean {
  const lastMessage = getMessages(state).at(-1);
  return (
    runs.some(({ run_id }) => run_id === state.metadata?.['run_id']) &&
    // The checkpoint of a run's input has the messages from before that run.
    state.metadata?.['source'] !== 'input' &&
    lastMessage?.type !== 'human'
  );
}

function findRunStart(http: Http, threadId: string, request: Request): Observable<RunStart> {
  const { state, input, messageId, targetMessageId, regenerate } = request;
  // The message is sent again, because a run without input would reuse the checkpoint's answers.
  if (regenerate) {
    return findFirstCheckpoint(http, threadId, messageId).pipe(
      map((first) => ({
        messages: getMessages(first).filter(({ id }) => id === messageId),
        checkpoint_id: getCheckpointId(first),
      })),
    );
  }
  const message = { type: 'human', id: messageId, content: input.text };
  const end = state.messages.findIndex(({ id }) => id === messageId);
  // Unlike `request.messages`, those of the state show their branches.
  const earlierMessages = state.messages.slice(0, end).filter(({ undelivered }) => !undelivered);
  if (targetMessageId) {
    return findFirstCheckpoint(http, threadId, targetMessageId).pipe(
      map((first) => ({
        messages: [...createMissingResults(getMessagesBefore(first, targetMessageId)), message],
        checkpoint_id: getParentId(first),
      })),
    );
  }
  return findBranchTip(http, threadId, earlierMessages).pipe(
    map(({ tip, isHead }) => ({
      messages: [...createMissingResults(getMessages(tip)), message],
      // By default a run continues the head, after any run that another tab has queued.
      checkpoint_id: isHead ? undefined : getCheckpointId(tip),
    })),
  );
}

function getMessagesBefore(state: LangGraphThreadState, messageId: string): LangGraphMessage[] {
  const messages = getMessages(state);
  const end = messages.findIndex(({ id }) => id === messageId);
  // These results were sent with the message, so its parent checkpoint lacks them.
  return messages.slice(0, end).filter((message) => !isMissingResult(message));
}

/**
 * Resumes the graph only if it still awaits these answers, and otherwise emits its state. The
 * interrupts of one node share an id, so a stale answer could approve the next action.
 */
function sendAnswers(
  http: Http,
  threadId: string,
  answers: readonly AnsweredRequest[],
  startRun: (start: RunStart) => Observable<LangGraphEvent>,
): Observable<LangGraphEvent> {
  const resumeAfter = (lastRun: Run | undefined): Observable<LangGraphEvent> =>
    getState(http, threadId).pipe(
      concatMap((state) => {
        const isPending = answers.every(({ request }) => {
          const { id, value } = getInterrupt(request);
          return getInterrupts(state).some(
            (item) => item.id === id && isJsonEqual(item.value, value),
          );
        });
        const command = { resume: toResume(answers) };
        return answers.length && isPending
          ? startRun({ command, strict_resume: true, multitask_strategy: 'reject' }).pipe(
              confirmDecisions(answers),
              catchError((error: unknown) => joinConflictingRun(http, threadId, error, lastRun)),
            )
          : createFinalEvents(state, lastRun?.status ?? 'success');
      }),
    );
  return listRuns(http, threadId).pipe(
    concatMap((runs) => {
      const run = runs.find(isRunActive);
      return run ? joinRun(http, threadId, run.run_id) : resumeAfter(runs.at(-1));
    }),
  );
}

/** A busy thread refuses an answer, because another tab has started a run since `knownRun`. */
function joinConflictingRun(
  http: Http,
  threadId: string,
  error: unknown,
  knownRun: Run | undefined,
): Observable<LangGraphEvent> {
  if (!isStreamError(error) || (error.status !== 409 && error.status !== 422)) throw error;
  return listRuns(http, threadId).pipe(
    concatMap((runs) => {
      const run = runs.at(-1);
      if (!run || run.run_id === knownRun?.run_id) throw error;
      return joinRun(http, threadId, run.run_id);
    }),
  );
}

/** Emits `decisions-accepted` before a run's first output. A run with a stale answer has none. */
function confirmDecisions(
  answers: readonly AnsweredRequest[],
): MonoTypeOperatorFunction<LangGraphEvent> {
  const toolCallIds = answers.flatMap(({ request }) =>
    request.kind === 'approval' ? (request.toolCallId ?? []) : [],
  );
  return connect((events$) =>
    merge(
      events$.pipe(
        filter(({ type }) => type !== 'metadata' && type !== 'error'),
        take(1),
        map(() => ({ type: 'decisions-accepted', toolCallIds }) as const),
      ),
      events$,
    ),
  );
}
