import {
  EMPTY,
  NEVER,
  catchError,
  concat,
  concatMap,
  defer,
  filter,
  finalize,
  first,
  map,
  merge,
  repeat,
  type Observable,
} from 'rxjs';
import type { AgentEvent } from '../../../agent/agent';
import { toStreamError } from '../../../errors/stream-error';
import type { FilePart } from '../../../model/message';
import { getToolCalls } from '../../../model/messages';
import type { ApprovalAnswer, ApprovalRequest } from '../../../model/request';
import type { ToolDescription } from '../../../model/tool-description';
import type { TurnRecord } from '../../../model/turn-record';
import { ofType } from '../../../operators/of-type';
import type { DeliveryLog } from '../../../transport/delivery-log';
import { toBase64 } from '../../../util/base64';
import { compact } from '../../../util/omit';
import type { NextHandler } from '../../middleware';
import { resolveSendOptions } from '../../send-options';
import { selectCalls } from '../../store/selectors';
import { findPendingTurn } from '../../store/turn-records';
import { toFilePart } from '../../submissions';
import type { ToolHost } from '../../toolbox';
import { AttemptLog } from '../attempt-log';
import {
  callAgent,
  createRunRequest,
  dispatchAction,
  dispatchEvents,
  type DriverContext,
} from '../driver-context';
import { interceptRequest } from './intercept-request';
import { getMiddleware, type AnyRunRequest } from '../middleware-chain';

/** Sends a turn's requests, with the tool calls and answers between them, until the reducer ends it. */
export function runTurn(context: DriverContext, turnId: string): Observable<never> {
  const { agent, store, options, saved$ } = context;
  /** Reads the record when the step starts. After the turn's end, the driver is about to unsubscribe. */
  const defineStep = (run: (turn: TurnRecord) => Observable<never>): Observable<never> =>
    defer(() => {
      const turn = findPendingTurn(store.state, turnId);
      return turn ? run(turn) : NEVER;
    });

  /** Of the latest request. */
  let attemptLog: AttemptLog | undefined;

  return defineStep(({ status, options: turnOptions }) => {
    const toolLoop = options.tools?.startTurn(createToolHost(context, turnId));
    const hasTools = !!toolLoop;

    const sendRequest = (tools: readonly ToolDescription[], log: AttemptLog): Observable<never> =>
      concat(
        saved$,
        defineStep((turn) => {
          const request = createRequest(context, turn, tools);
          const dispatchTurnEvents = dispatchEvents(context, 'turn', turnId);
          const run = (sent: AnyRunRequest, deliveryLog: DeliveryLog): Observable<AgentEvent> =>
            callAgent(
              context,
              (http) => agent.definition.run(sent, http),
              () => store.dispatch({ type: 'reconnecting' }),
              deliveryLog,
            );
          if (!getMiddleware(context).length) {
            return log.record((deliveryLog) => dispatchTurnEvents(run(request, deliveryLog)));
          }
          const send: NextHandler = (sent) => log.record((deliveryLog) => run(sent, deliveryLog));
          return dispatchTurnEvents(
            interceptRequest(context, turnId, request, send, log.isUndelivered),
          );
        }),
      );
    const request$ = defineStep(({ answers: { length: answerCount } }) => {
      const log = (attemptLog = new AttemptLog());
      return concat(
        dispatchAction(context, { type: 'requestStarted', turnId }),
        toolLoop?.request((tools) => sendRequest(tools, log)) ?? sendRequest([], log),
        dispatchAction(context, { type: 'requestCompleted', turnId, hasTools, answerCount }),
      );
    });
    const resultsAndAnswers$ = defineStep((turn) => {
      const calls = selectCalls(store.state, turn, 'queued');
      return concat(
        toolLoop && calls.length ? toolLoop.execute(calls) : EMPTY,
        store.waitUntil(() => !store.state.draft.requests.length),
      );
    });
    const start$ =
      status === 'running'
        ? concat(
            dispatchAction(context, {
              type: 'turnResumed',
              turnId,
              hasTools,
              options: resolveSendOptions(options, turnOptions),
            }),
            resultsAndAnswers$,
          )
        : concat(
            dispatchAction(context, { type: 'turnStarted', turnId }),
            defineStep((turn) => inlineFiles(context, turn)),
          );
    return concat(start$, concat(request$, resultsAndAnswers$).pipe(repeat()));
  }).pipe(
    catchError((cause: unknown) =>
      dispatchAction(context, {
        type: 'turnFailed',
        turnId,
        error: toStreamError(cause),
        isUndelivered: attemptLog?.isUndelivered(),
      }),
    ),
  );
}

function createRequest(
  context: DriverContext,
  turn: TurnRecord,
  tools: readonly ToolDescription[],
): AnyRunRequest {
  const request = createRunRequest(context, turn);
  const { draft, tree, toSentMessage } = context.store.state;
  const { extra, messages: history } = draft.runStart;
  const messages = toSentMessage ? history.map(toSentMessage) : history;
  const excludedIds = new Set(tree.undeliveredIds);
  excludedIds.delete(turn.messageId);
  return {
    ...request,
    state: { ...request.state, extra },
    // Filtering a long history would cost more than the rest of a short turn.
    messages: excludedIds.size ? messages.filter(({ id }) => !excludedIds.has(id)) : messages,
    tools,
    targetMessageId: turn.targetMessageId,
    isRetry: turn.isRetry,
    regenerate: !!turn.pendingRewind && !turn.checkpoint?.reply.length,
  };
}

/** Puts the files' bytes in the message, because a client history is sent again with every turn. */
function inlineFiles(context: DriverContext, turn: TurnRecord): Observable<never> {
  if (context.agent.definition.history === 'server' || turn.pendingRewind) return EMPTY;
  const { files } = createRunRequest(context, turn).input;
  if (!files.length) return EMPTY;
  return defer(() => Promise.all(files.map(readFilePart))).pipe(
    concatMap((fileParts) =>
      dispatchAction(context, { type: 'filesRead', turnId: turn.id, fileParts }),
    ),
  );
}

async function readFilePart(file: Blob): Promise<FilePart> {
  const part = toFilePart(file);
  try {
    return { ...part, url: `data:${part.mediaType};base64,${await toBase64(file)}` };
  } catch (cause) {
    throw toStreamError(cause, 'invalid_request');
  }
}

function createToolHost(context: DriverContext, turnId: string): ToolHost {
  const { store, saved$ } = context;
  return {
    saved$,
    update: (callId, patch) => store.dispatch({ type: 'toolUpdated', turnId, callId, patch }),
    confirm(fields) {
      // Servers reuse call ids, and a late answer to an earlier call must not approve this one.
      const calls = getToolCalls(store.state.draft.messages);
      const useCount = calls.filter((call) => call.id === fields.toolCallId).length;
      const id = useCount > 1 ? `${fields.id}:${useCount}` : fields.id;
      // Only a client history tells the model of an edit.
      const editable = store.state.definition.history === 'client' ? fields.editable : undefined;
      const request = compact<ApprovalRequest>({
        ...fields,
        id,
        editable,
        kind: 'approval',
        local: true,
      });
      const answer$ = store.actions$.pipe(
        ofType('requestAnswered'),
        filter(({ answered }) => answered.request.id === id),
        map(({ answered }) => answered.answer as ApprovalAnswer),
      );
      // Subscribed first, because a listener may answer as soon as it sees the request.
      return merge(
        answer$,
        dispatchAction(context, { type: 'requestUpdated', turnId, request }),
      ).pipe(
        first(),
        finalize(() => store.dispatch({ type: 'confirmationClosed', turnId, request })),
      );
    },
  };
}
