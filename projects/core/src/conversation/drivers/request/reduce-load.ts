import { toOutcome } from '../../../errors/outcome';
import {
  createInterruptedError,
  toErrorData,
  type StreamError,
} from '../../../errors/stream-error';
import { endMessage } from '../../../model/end-message';
import { getToolCalls, isWaiting } from '../../../model/messages';
import type { TurnRecord } from '../../../model/turn-record';
import type { Action } from '../../store/actions';
import type { EngineState, LoadJob } from '../../store/engine-state';
import { endLostCalls, reportOpenApproval } from './approved-calls';
import { mergeLoadedMessages } from './merge-loaded-messages';
import { endTurns, isDelivered, markEnded } from '../../store/reduce-turns';
import { undoRewind } from './rewind';
import { selectCalls, selectCurrentTurn, selectLastReplyStatus } from '../../store/selectors';
import { deleteTurns, isUnfinished, setTurns, updateTurn } from '../../store/turn-records';

/* What the request driver does between turns: loading, and recovering the turn of an earlier page. */

export function reduceLoadAction(state: EngineState, action: Action): void {
  const { draft, tree, definition } = state;
  switch (action.type) {
    case 'opened': {
      const needsMessages = state.hasMessageLoader && !action.isNew && !state.isHistoryReplaced;
      // A history that ends with a user message may have a reply in progress.
      const isLoaded =
        definition.history === 'server' &&
        action.hasState &&
        draft.messages.at(-1)?.role !== 'user';
      state.hasHistory = definition.history === 'client' ? !needsMessages : action.hasState;
      state.loads = [];
      if (!isLoaded) queueLoads(state, needsMessages);
      return needsMessages ? draft.set({ connection: 'connecting' }) : recoverTurns(state);
    }
    case 'refreshRequested':
      return queueLoads(state, state.hasMessageLoader);
    case 'declineFailed':
      reportOpenApproval(state, action.approval, action.error);
      return queueLoads(state, false);
    case 'messagesSet':
      if (state.phase === 'restoring') return;
      state.loads = [];
      state.hasLoadFailed = false;
      queueLoads(state, false);
      return recoverTurns(state);
    case 'turnsSubmitted': {
      // An edit of a delivered message needs only what precedes it, which is already here.
      const editedMessage = action.submissions[0]?.editedMessage;
      const isLoadPending = state.loads.length > 0 || state.hasLoadFailed;
      if (editedMessage && !editedMessage.undelivered && isLoadPending) {
        state.loads = [];
        completeLoad(state, 0);
      }
      // A send needs the app's history, or what a server's load says about its capabilities.
      const needsLoad = definition.history === 'server' || !state.hasHistory;
      if (state.hasLoadFailed && needsLoad && !state.loads.length) {
        queueLoads(state, state.hasMessageLoader);
      }
      return;
    }
    case 'loadStarted':
      // The agent's history may have an unsent message, which a protocol looks for in the transcript.
      if (!draft.reply && state.loads[0]?.source === 'agent') tree.flushOutbox(tree.outbox.length);
      draft.set({ connection: 'connecting' });
      return draft.beginRun();
    case 'messagesLoaded':
      mergeLoadedMessages(state, action.messages);
      return completeLoad(state, 0);
    case 'loadCompleted':
      return completeLoad(state, action.answerCount);
    case 'loadFailed':
      return failLoad(state, action.error);
  }
}

export function completeLoad(state: EngineState, answerCount: number): void {
  const { draft } = state;
  const isRecovered = draft.outcome?.status === 'complete';
  if (isRecovered || state.hasLoadFailed) draft.set({ error: null });
  state.hasHistory = true;
  state.hasLoadFailed = false;
  state.loads = state.loads.slice(1);
  draft.set({ connection: state.loads.length ? 'connecting' : 'idle' });
  // A resumed reply shows that the answers before it arrived.
  const turn = selectCurrentTurn(state);
  if (isRecovered && turn?.answers.length) {
    updateTurn(state, turn, { answers: turn.answers.slice(answerCount) });
  }
  recoverTurns(state);
}

function queueLoads(state: EngineState, includesApp: boolean): void {
  const appLoads: LoadJob[] = includesApp ? [{ source: 'app' }] : [];
  const agentLoads: LoadJob[] = state.definition.load ? [{ source: 'agent' }] : [];
  // The first may be in progress. Any others would only repeat these.
  state.loads = [...state.loads.slice(0, 1), ...appLoads, ...agentLoads];
}

function failLoad(state: EngineState, error: StreamError): void {
  const { draft } = state;
  const outcome = toOutcome(error);
  const isAppLoad = state.loads[0]?.source === 'app';
  state.loads = isAppLoad ? [] : state.loads.slice(1);
  state.hasLoadFailed = true;
  // Only the agent's load can have been streaming a reply.
  if (!isAppLoad) draft.settle(outcome);
  recoverTurns(state);
  // Without its history, a send would start another conversation under this id.
  const queuedTurns = draft.pendingTurns.filter(({ status }) => status === 'queued');
  if (isAppLoad && !state.hasHistory) endTurns(state, queuedTurns, outcome);
  draft.set({ connection: 'error', error: toErrorData(error) });
}

/** A restored or loaded turn either continues to wait for the user, or was interrupted. */
export function recoverTurns(state: EngineState): void {
  const { draft } = state;
  // Rendering on a server leaves the turn to the browser, and a watching tab to its owner.
  if (!state.isLive || state.isWatching) return;
  const turn = selectCurrentTurn(state);
  const calls = turn ? getToolCalls(draft.replyTo(turn.messageId)) : [];
  const hasRequests = draft.requests.length > 0;
  const hasOpenCalls = calls.some(({ status }) => status === 'awaiting-confirmation');
  // A history has calls but no requests, so the agent's load must first ask for its approvals again.
  if (hasOpenCalls && !hasRequests && state.loads.length) return;
  const shouldResume =
    turn &&
    (((hasRequests || hasOpenCalls) && !state.definition.respond) ||
      (!draft.reply && calls.some(isWaiting)) ||
      (draft.outcome?.status === 'complete' && turn.answers.length > 0));
  // The storage acquires the lock for a suspended turn, and then calls this again.
  if (shouldResume && !state.hasTurnLock) {
    return void updateTurn(state, turn, { status: 'suspended' });
  }
  if (shouldResume) resumeTurn(state, turn);
  else if (draft.reply) draft.settle(toOutcome(createInterruptedError()));
  else draft.set({ busy: false });

  for (const other of draft.turnRecords) {
    if (other.status !== 'suspended') continue;
    // What was queued behind the resumed turn has never been sent, and continues to wait.
    const isQueued = shouldResume && draft.message(other.messageId)?.status === 'queued';
    if (isQueued) updateTurn(state, other, { status: 'queued' });
    else endSuspendedTurn(state, other);
  }
}

function resumeTurn(state: EngineState, turn: TurnRecord): void {
  const { draft, tree } = state;
  const otherTurns = draft.turnRecords.filter(({ id }) => id !== turn.id);
  setTurns(state, [{ ...turn, status: 'running' }, ...otherTurns]);
  tree.focusExchange(turn.messageId);
  // A later reply is one that another tab was streaming.
  for (const message of tree.outbox) {
    if (message.status === 'streaming') tree.update(endMessage(message, 'interrupted'));
  }
  draft.trackAll();
  draft.outcome = undefined;
  state.loads = [];
  draft.set({ connection: 'idle' });
  // The toolbox asks again, because it must check that the tool is unchanged.
  const localCallIds = draft.requests.length
    ? []
    : selectCalls(state, turn, 'awaiting-confirmation').map(({ id }) => id);
  for (const request of draft.requests) {
    if (request.kind !== 'approval' || !request.local) continue;
    draft.closeRequest(request.id);
    localCallIds.push(request.toolCallId ?? '');
  }
  for (const id of localCallIds) draft.updateTool(id, { status: 'queued' });
  endLostCalls(state, turn);
}

function endSuspendedTurn(state: EngineState, suspendedTurn: TurnRecord): void {
  const turn = undoRewind(state, suspendedTurn, 'interrupted');
  const replyStatus = selectLastReplyStatus(state, turn.messageId);
  const wasDelivered = isDelivered(state, turn.messageId);
  if (wasDelivered && replyStatus === 'complete' && !turn.pendingRewind) {
    return deleteTurns(state, ({ id }) => id === turn.id);
  }
  if (!wasDelivered || !replyStatus) markEnded(state, turn.messageId, 'interrupted');
  const status = isUnfinished(replyStatus) ? replyStatus : 'interrupted';
  updateTurn(state, turn, { status: wasDelivered ? status : 'failed' });
}
