import { reduceEvent } from '../../../agent/reduce-event';
import { toOutcome, type Outcome } from '../../../errors/outcome';
import { StreamError } from '../../../errors/stream-error';
import type { ConnectionStatus } from '../../../model/conversation-state';
import type { Message } from '../../../model/message';
import type { TurnRecord } from '../../../model/turn-record';
import type { Action, ActionOfType, EventAction, StreamJob } from '../../store/actions';
import type { ChangeScope, EngineState } from '../../store/engine-state';
import { adoptHistory } from '../../store/positions';
import { STOPPED, endTurns, isDelivered, markEnded, stopTurns } from '../../store/reduce-turns';
import { recordFirstToken } from '../../store/turn-metrics';
import {
  deleteTurns,
  findPendingTurn,
  findTurnByMessage,
  updateTurn,
} from '../../store/turn-records';
import { selectReply } from './selectors';

export function reduceSubscriptionAction(state: EngineState, action: Action): void {
  const { draft } = state;
  const { connection } = draft;
  switch (action.type) {
    case 'opened':
      return open(state, action);
    case 'closed':
      state.stream = undefined;
      return;
    case 'refreshRequested':
      return startStream(state, 'history');
    case 'suspended':
      if (draft.pendingTurns.length || connection === 'error') return;
      state.isSuspended = true;
      state.stream = undefined;
      return connection === 'absent' ? undefined : draft.set({ connection: 'idle' });
    case 'resumed':
      if (connection === 'error') draft.set({ error: null });
      return resumeStream(state);
    case 'turnsSubmitted':
      if (action.submissions.some(({ turn }) => isAccepted(turn))) expectReply(state);
      return;
    case 'visibilityChanged':
      state.isHidden = action.isHidden;
      if (action.isHidden) return releaseStreamIfUnused(state);
      return connection === 'idle' && !state.isSuspended ? startStream(state, 'state') : undefined;
    case 'historyRequired':
      if (connection === 'error') return startStream(state, 'history');
      if (state.isStreamReady || connection === 'connecting') return;
      return startStream(state, connection === 'idle' ? 'state' : 'history');
    case 'historyUnavailable':
      return failWaitingTurns(state, action.error);
    case 'streamCompleted':
      return action.stream === state.stream ? completeStream(state) : undefined;
    case 'streamFailed':
      return action.stream === state.stream ? loseStream(state, action.error, 'error') : undefined;
    case 'postStarted':
      return startPost(state, action.turnId);
    case 'postChanged':
      return draft.updateMessage({ sentText: action.sentText }, action.messageId);
    case 'postAccepted':
      return acceptPost(state, action.turn.id);
    case 'postFailed':
      return failPost(state, action);
    case 'stopRequested':
    case 'stopFinished': {
      // A posted turn waits for the server's outcome, because it may complete before the stop arrives.
      const { turnIds, isAbort } = action.stop;
      const endsPosted = isAbort || action.type === 'stopFinished';
      const turns = draft.pendingTurns.filter(
        ({ id, status }) => turnIds.includes(id) && (endsPosted || status === 'queued'),
      );
      stopTurns(state, turns, isAbort);
    }
  }
}

export function applyStreamEvent(
  state: EngineState,
  { event, source }: Pick<EventAction, 'event' | 'source'>,
): ChangeScope {
  const { stream, isStreamReady } = state;
  const previousMessages = state.tree.messages;
  reduceEvent(state.definition, event, state.draft);
  adoptHistory(state, previousMessages);
  if (source !== 'stream') return 'transcript';
  if (state.isAwaitingOutput) recordFirstToken(state);
  endSettledTurns(state);
  if (!state.isStreamReady && state.draft.connection !== 'reconnecting') {
    state.isStreamReady = state.hasHistory = true;
  }
  if (state.isHidden) releaseStreamIfUnused(state);
  return stream === state.stream && isStreamReady === state.isStreamReady ? 'transcript' : 'all';
}

export function endFollowedTurn(
  state: EngineState,
  { messageId, status }: TurnRecord,
  outcome: Outcome,
): readonly Message[] {
  const continuesOnServer = status === 'running' && outcome === STOPPED;
  if (state.draft.message(messageId)?.undelivered && !continuesOnServer) {
    markEnded(state, messageId, outcome.status);
  }
  return status === 'running' ? selectReply(state, messageId) : [];
}

/** A browser has six HTTP/1.1 connections per origin, which idle background tabs would use up. */
function releaseStreamIfUnused(state: EngineState): void {
  const { draft } = state;
  if (draft.connection !== 'live' || draft.reply || draft.snapshot().busy) return;
  state.stream = undefined;
  draft.set({ connection: 'idle' });
}

function isAccepted({ delivery }: TurnRecord): boolean {
  return delivery === 'yes';
}

function open(state: EngineState, { hasState, isAbsent }: ActionOfType<'opened'>): void {
  const { draft } = state;
  // It saves the request for a conversation that is known not to exist.
  const absentEvent = isAbsent && state.definition.follow?.absent;
  if (absentEvent) applyStreamEvent(state, { event: absentEvent, source: 'stream' });
  // The server has every restored message but those that were still being sent.
  const isSending = ({ messageId }: TurnRecord): boolean =>
    draft.message(messageId)?.status === 'sending';
  deleteTurns(state, (turn) => turn.status === 'suspended' && !isSending(turn));
  for (const turn of draft.turnRecords) {
    if (turn.status === 'suspended') {
      markEnded(state, turn.messageId, 'failed');
      updateTurn(state, turn, { status: 'failed', delivery: 'unknown' });
    } else if (isAccepted(turn)) {
      // This page cannot match the acknowledgement to a submission, so a retry uses the key.
      updateTurn(state, turn, { delivery: 'unknown' });
    }
  }
  if (!absentEvent && !state.isSuspended) startStream(state, 'state');
  if (hasState) state.isStreamReady = state.hasHistory = true;
}

function startStream(state: EngineState, from: StreamJob['from']): void {
  state.stream = { from };
  state.isSuspended = false;
  if (from === 'history') state.isStreamReady = false;
  state.draft.set({ connection: 'connecting' });
}

function resumeStream(state: EngineState): void {
  const { connection, pendingTurns } = state.draft;
  // A send in flight starts the stream itself, from where its events begin.
  const mayExist = connection === 'absent' && !pendingTurns.length;
  if (connection === 'error' || mayExist) startStream(state, 'history');
  else if (connection === 'idle') startStream(state, 'state');
}

/** Ensures that the stream runs, now that there is a reply to wait for. */
function expectReply(state: EngineState): void {
  const { connection } = state.draft;
  state.hasRecentPost = true;
  if (connection === 'error') startStream(state, 'history');
  else if (connection !== 'live' && connection !== 'connecting') startStream(state, 'state');
  endSettledTurns(state);
}

function endSettledTurns(state: EngineState): void {
  const { draft, definition } = state;
  for (const turn of draft.pendingTurns) {
    const outcome = isAccepted(turn) && definition.follow?.outcomeOf(draft, turn.messageId);
    if (outcome) endTurns(state, [turn], outcome);
  }
}

function completeStream(state: EngineState): void {
  const { draft } = state;
  const { connection } = draft;
  if (state.hasRecentPost && connection === 'absent') {
    state.hasRecentPost = false;
    startStream(state, 'state');
  } else if (connection === 'closed' || draft.pendingTurns.some(isAccepted)) {
    const message = 'The server closed the conversation before the reply ended.';
    loseStream(state, new StreamError('stream_interrupted', message), connection);
  } else if (connection !== 'absent') {
    draft.set({ connection: 'idle' });
  }
}

function loseStream(state: EngineState, error: StreamError, connection: ConnectionStatus): void {
  const { draft } = state;
  // Whatever broke the stream, the turns may continue on the server.
  const outcome = { status: 'interrupted', error } as const;
  if (connection === 'error' || draft.snapshot().busy) draft.settle(outcome);
  draft.set({ connection });
  endTurns(state, draft.pendingTurns.filter(isAccepted), outcome);
  // An accepted message whose signal was aborted has no pending turn to end it.
  for (const { id, status } of draft.outbox) {
    if (status !== 'queued') continue;
    const turn = findTurnByMessage(state, id);
    markEnded(state, id, 'failed');
    if (turn) updateTurn(state, turn, { status: 'failed', isDismissed: undefined });
  }
  failWaitingTurns(state, error);
}

function failWaitingTurns(state: EngineState, error: StreamError): void {
  if (state.isStreamReady) return;
  const turns = state.draft.pendingTurns.filter(({ status }) => status === 'queued');
  endTurns(state, turns, toOutcome(error));
}

function startPost(state: EngineState, turnId: string): void {
  const { draft } = state;
  const turn = findPendingTurn(state, turnId);
  if (!turn) return;
  updateTurn(state, turn, { status: 'running', delivery: 'unknown' });
  // Only an echo after this message can be this turn's.
  if (draft.message(turn.messageId)?.sentAfter !== undefined) return;
  const last = draft.messages.findLast(({ undelivered }) => !undelivered);
  draft.updateMessage({ sentAfter: last ? (last.serverId ?? last.id) : null }, turn.messageId);
}

function acceptPost(state: EngineState, turnId: string): void {
  const turn = state.draft.turnRecords.find(({ id }) => id === turnId);
  if (turn) updateTurn(state, turn, { delivery: 'yes' });
  expectReply(state);
}

function failPost(state: EngineState, action: ActionOfType<'postFailed'>): void {
  const { error, isUndelivered } = action;
  const { id, messageId } = action.turn;
  const turn = findPendingTurn(state, id);
  if (turn && isUndelivered) updateTurn(state, turn, { delivery: 'no' });
  const isAborted = error.code === 'aborted';
  const isEchoed = isDelivered(state, messageId);
  // The echo proves that only the response was lost.
  if (isEchoed && !isAborted) return acceptPost(state, id);
  // A retry may have taken over the message since this turn ended.
  const isRetried =
    !turn && state.draft.pendingTurns.some((other) => other.messageId === messageId);
  if (!isEchoed && !isRetried) markEnded(state, messageId, isAborted ? 'stopped' : 'failed');
  if (isAborted) return endTurns(state, turn ? [turn] : [], STOPPED);
  const unacceptedTurns = state.draft.pendingTurns.filter((other) => !isAccepted(other));
  endTurns(state, unacceptedTurns, toOutcome(error));
  if (!error.retryable) return;
  // A send whose response was lost may have created the conversation.
  state.hasRecentPost = state.draft.connection === 'connecting';
  resumeStream(state);
}
