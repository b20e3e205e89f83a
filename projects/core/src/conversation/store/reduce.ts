import { toErrorData } from '../../errors/stream-error';
import { isOutgoing } from '../../model/messages';
import type { Action } from './actions';
import { answerRequest } from './answer-request';
import type { ChangeScope, EngineState } from './engine-state';
import { importHistory, setMessages } from './reduce-history';
import { STOPPED, endTurns, isDelivered, submitTurns } from './reduce-turns';
import { switchBranch } from './switch-branch';
import { reduceMetrics } from './turn-metrics';
import { deleteTurns, findPendingTurn, isPending } from './turn-records';

/**
 * Applies an action to the draft of the next state. It performs no I/O, and never mutates a
 * published state.
 */
export function reduce(state: EngineState, action: Action): ChangeScope {
  if (state.phase === 'closed' && action.type !== 'stopFinished') return 'none';
  if (action.type === 'eventReceived') {
    const scope = state.driver.applyEvent(state, action);
    if (!state.results.length) return scope;
  } else {
    const { turnId } = action as { turnId?: string };
    if (turnId && !findPendingTurn(state, turnId)) return 'none';
    reduceCommonAction(state, action);
    state.driver.reduce(state, action);
    reduceMetrics(state, action);
  }
  flushOutboxIfIdle(state);
  return 'all';
}

function reduceCommonAction(state: EngineState, action: Action): void {
  const { draft, tree } = state;
  switch (action.type) {
    case 'composerDraftUpdated':
      state.composerDraft = { ...state.composerDraft, ...action.patch };
      return;
    case 'opened':
      state.phase = 'open';
      return;
    case 'closed':
      endTurns(state, draft.pendingTurns, STOPPED);
      if (draft.reply) draft.settle({ status: 'interrupted' });
      state.phase = 'closed';
      return draft.set({ connection: 'closed', busy: false });
    case 'errorReported':
      return draft.set({ error: toErrorData(action.error) });
    case 'reconnecting':
      return draft.set({ connection: 'reconnecting' });
    case 'turnsSubmitted':
      return submitTurns(state, action.submissions);
    case 'stopRequested':
      state.pendingStopCount++;
      return;
    case 'stopFinished':
      state.pendingStopCount--;
      return;
    case 'refreshRequested':
      return draft.set({ error: null });
    case 'branchSelected':
      // The error and a failed regeneration belong to the branch that is left.
      deleteTurns(state, ({ messageId }) => isDelivered(state, messageId));
      switchBranch(state, () => tree.selectBranch(action.messageId, action.index));
      draft.trackAll();
      return draft.set({ error: null });
    case 'messageRemoved':
      return removeMessage(state, action.messageId);
    case 'messagesSet':
      return setMessages(state, action.messages);
    case 'messagesAppended':
      // Through the outbox, so that they follow a running turn and a history that is still loading.
      tree.enqueue(importHistory(action.messages).messages);
      return action.extra && draft.setExtra(action.extra);
    case 'requestAnswered':
      return answerRequest(state, action.answered);
    case 'requestUpdated':
      return draft.openRequest(action.request);
  }
}

function removeMessage(state: EngineState, messageId: string): void {
  const { draft, tree } = state;
  const turns = draft.turnRecords.filter((turn) => turn.messageId === messageId);
  const hasCausedError = draft.turnRecords.findLast((turn) => !isPending(turn)) === turns[0];
  endTurns(state, turns.filter(isPending), STOPPED);
  deleteTurns(state, (turn) => turn.messageId === messageId);
  switchBranch(state, () => tree.removeUserMessage(messageId));
  if (hasCausedError) draft.set({ error: null });
}

/** Messages that ended in the outbox join the transcript once no reply can grow above them. */
function flushOutboxIfIdle({ draft, tree, loads, phase, isWatching }: EngineState): void {
  const isRunning = isWatching || draft.pendingTurns.some(({ status }) => status === 'running');
  if (isRunning || draft.reply || loads.length || phase === 'restoring') return;
  const firstOutgoingIndex = tree.outbox.findIndex(isOutgoing);
  tree.flushOutbox(firstOutgoingIndex < 0 ? tree.outbox.length : firstOutgoingIndex);
}
