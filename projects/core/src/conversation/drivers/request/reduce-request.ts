import type { AgentEvent } from '../../../agent/agent';
import { reduceEvent } from '../../../agent/reduce-event';
import { getOutcomeError, toOutcome, type Outcome } from '../../../errors/outcome';
import type { StreamError } from '../../../errors/stream-error';
import { cancelUnstartedCall } from '../../../model/end-message';
import type { Message } from '../../../model/message';
import type { TurnRecord } from '../../../model/turn-record';
import { omit } from '../../../util/omit';
import type { Action, EventAction, StopRequest } from '../../store/actions';
import type { ChangeScope, EngineState } from '../../store/engine-state';
import { adoptHistory } from '../../store/positions';
import { recordFirstToken } from '../../store/turn-metrics';
import { cancelApprovedCalls, resumeApprovedCalls } from './approved-calls';
import { completeLoad, reduceLoadAction } from './reduce-load';
import { STOPPED, endTurns, markEnded, stopTurns } from '../../store/reduce-turns';
import { restartRequest, rewind, undoRewind } from './rewind';
import { selectCalls } from '../../store/selectors';
import { findPendingTurn, isUnfinished, updateTurn } from '../../store/turn-records';

const CONNECTION_ERRORS = [
  'network_error',
  'stream_interrupted',
  'stalled',
  'protocol_error',
  'too_large',
];

export function reduceRequestAction(state: EngineState, action: Action): void {
  const { draft, tree } = state;
  if (action.type === 'stopRequested') return applyStop(state, action.stop);
  const turn = 'turnId' in action && findPendingTurn(state, action.turnId ?? '');
  if (!turn) return reduceLoadAction(state, action);
  const { messageId } = turn;
  switch (action.type) {
    case 'turnStarted':
      draft.outcome = undefined;
      // A regeneration moves all that follows to another branch instead.
      if (turn.pendingRewind !== 'branch') tree.focusExchange(messageId);
      if (draft.message(messageId)?.undelivered) {
        draft.updateMessage({ status: 'sending' }, messageId);
      }
      return resumeApprovedCalls(state, updateTurn(state, turn, { status: 'running' }));
    case 'turnResumed':
      return continueTurn(
        state,
        updateTurn(state, turn, { options: action.options }),
        action.hasTools,
      );
    case 'filesRead': {
      const otherParts = draft.message(messageId)?.parts.filter(({ type }) => type !== 'file');
      return draft.updateMessage(
        { parts: [...(otherParts ?? []), ...action.fileParts] },
        messageId,
      );
    }
    case 'requestStarted':
      return startRequest(state, turn);
    case 'requestRestarted':
      return restartRequest(state, turn);
    case 'requestCompleted': {
      if (draft.outcome?.status !== 'complete') {
        return failTurn(state, turn, getOutcomeError(draft.outcome));
      }
      // Until a request has completed, a retry must send its answers again.
      const answers = turn.answers.slice(action.answerCount);
      const patch = { answers, replacedReply: undefined };
      return continueTurn(state, updateTurn(state, turn, patch), action.hasTools);
    }
    case 'toolUpdated':
      return draft.updateTool(action.callId, action.patch);
    case 'confirmationClosed':
      return draft.closeRequest(action.request.id);
    case 'turnFailed':
      return failTurn(state, turn, action.error, action.isUndelivered);
  }
}

export function applyResponseEvent(
  state: EngineState,
  { event, source, turnId }: EventAction,
): ChangeScope {
  const { draft, tree } = state;
  const previousMessages = tree.messages;
  if (source === 'turn') {
    const turn = draft.pendingTurns[0];
    if (!turn || turn.id !== turnId) return 'none';
    applyTurnEvent(state, turn, event);
    adoptHistory(state, previousMessages);
    if (state.isAwaitingOutput) recordFirstToken(state);
    return 'transcript';
  }
  const isLoad = source === 'load';
  if (isLoad && draft.connection !== 'live') draft.set({ connection: 'live' });
  reduceEvent(state.definition, event, draft);
  // A load may go on with a running reply, which belongs above the messages that wait for it.
  if (adoptHistory(state, previousMessages) && isLoad && state.definition.history === 'server') {
    tree.moveToOutbox(tree.messages.findLastIndex(({ undelivered }) => !undelivered) + 1);
  }
  return 'transcript';
}

export function endRequestTurn(state: EngineState, turn: TurnRecord, outcome: Outcome): Message[] {
  const { draft } = state;
  const { status, error } = outcome;
  const isRunning = turn.status === 'running';
  if (isRunning) {
    const isDisconnected = error && (!!error.status || CONNECTION_ERRORS.includes(error.code));
    draft.settle(outcome);
    draft.set({ connection: isDisconnected ? 'error' : 'idle' });
  }
  // The earlier reply is still there, and its user message keeps its status.
  if (undoRewind(state, turn, status).pendingRewind) return [];
  const reply = isRunning ? draft.replyTo(turn.messageId) : [];
  // The user's next message builds on one that they stopped in flight.
  if (isRunning && status === 'stopped' && state.definition.history === 'client') {
    markDelivered(state, turn.messageId);
  }
  if (!reply.length) markEnded(state, turn.messageId, status);
  return reply;
}

function applyTurnEvent(state: EngineState, turn: TurnRecord, event: AgentEvent): void {
  const { draft } = state;
  // Only now, so that a retry that gets no response leaves the earlier reply on screen.
  if (turn.pendingRewind) rewind(state, turn);
  if (draft.connection !== 'live') draft.set({ connection: 'live' });
  reduceEvent(state.definition, event, draft);
  if (turn.delivery === 'yes' || !(draft.reply ?? draft.outcome ?? draft.requests[0])) return;
  updateTurn(state, turn, { delivery: 'yes' });
  markDelivered(state, turn.messageId);
  // The agent has moved on, so what earlier turns would resume with is out of date.
  for (const other of draft.turnRecords) {
    if (isUnfinished(other.status) && other.checkpoint) {
      updateTurn(state, other, { answers: [], checkpoint: undefined, pendingRewind: undefined });
    }
  }
}

function markDelivered({ draft }: EngineState, messageId: string): void {
  const message = draft.message(messageId);
  if (!message || message.status === 'complete') return;
  draft.addMessage({ ...omit(message, 'undelivered'), status: 'complete' });
}

function startRequest(state: EngineState, turn: TurnRecord): void {
  const { definition, draft, tree } = state;
  const currentReply = tree.getMessagesAfter(turn.messageId);
  const {
    reply = currentReply,
    // A reply that is discarded takes its changes to `extra` with it.
    extra = definition.rebaseExtra?.(draft.extra, reply.length ? [] : currentReply, []) ??
      draft.extra,
  } = (turn.pendingRewind && turn.checkpoint) ?? {};
  draft.set({ connection: 'connecting' });
  updateTurn(state, turn, { delivery: 'unknown', checkpoint: { reply, extra } });
  const messages = tree.messages.slice(0, tree.messages.length - currentReply.length);
  messages.push(...reply);
  draft.beginRun(messages, extra);
}

/** Completes the turn, unless its run left calls to execute, requests to answer or answers to send. */
function continueTurn(state: EngineState, turn: TurnRecord, hasTools: boolean): void {
  const { draft } = state;
  const calls = selectCalls(state, turn, 'queued');
  if (!hasTools) for (const call of calls) draft.updateTool(call.id, cancelUnstartedCall(call));
  // An answer that is sent by `respond` needs the stream, which has ended.
  if (state.definition.respond) for (const { id } of draft.requests) draft.closeRequest(id);
  if (!(hasTools && calls.length) && !draft.requests.length && !turn.answers.length) {
    return endTurns(state, [turn], { status: 'complete' });
  }
  const lastMessage = draft.replyTo(turn.messageId).at(-1);
  if (lastMessage) draft.updateMessage({ status: 'streaming' }, lastMessage.id);
  draft.set({ connection: 'idle' });
  updateTurn(state, turn, { replacedBranchId: undefined });
}

/** A failure ends the queued turns too, because they were written to follow this one's reply. */
function failTurn(
  state: EngineState,
  turn: TurnRecord,
  error: StreamError,
  isUndelivered?: boolean,
): void {
  if (turn.delivery !== 'yes' && isUndelivered) {
    cancelApprovedCalls(state, updateTurn(state, turn, { delivery: 'no' }));
  }
  const outcome = toOutcome(error);
  const { pendingTurns } = state.draft;
  endTurns(state, outcome.status === 'stopped' ? pendingTurns.slice(0, 1) : pendingTurns, outcome);
}

function applyStop(state: EngineState, { turnIds, isAbort }: StopRequest): void {
  const { draft } = state;
  const turns = draft.pendingTurns.filter(({ id }) => turnIds.includes(id));
  stopTurns(state, turns, isAbort);
  // A reply that a load resumed belongs to no turn.
  if (!isAbort && draft.reply && !state.isWatching && draft.pendingTurns[0]?.status !== 'running') {
    draft.settle(STOPPED);
    completeLoad(state, 0);
  }
}
