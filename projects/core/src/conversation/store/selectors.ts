import { mayHaveRun } from '../../model/end-message';
import type { Message, MessageStatus, ToolPart, ToolStatus } from '../../model/message';
import {
  findNextUserIndex,
  getToolCalls,
  isDeliveredUserMessage,
  isWaiting,
} from '../../model/messages';
import type { AnsweredRequest } from '../../model/request';
import type { TurnRecord } from '../../model/turn-record';
import type { EngineState } from './engine-state';
import { isDelivered, isDetached } from './reduce-turns';
import { findTurnByMessage, inferTurnRecord, isPending, isUnfinished } from './turn-records';

/** The turn that the latest reply belongs to. */
export function selectCurrentTurn(state: EngineState): TurnRecord | undefined {
  const { turnRecords, messages } = state.draft;
  const activeTurns = turnRecords.filter(
    ({ status, messageId }) =>
      status === 'running' || (status === 'suspended' && isDelivered(state, messageId)),
  );
  // Two tabs can each have stored a turn. Only one that waits for the user can continue.
  const activeTurn =
    activeTurns.find(({ messageId }) =>
      getToolCalls(selectReply(state, messageId)).some(isWaiting),
    ) ?? activeTurns[0];
  if (activeTurn) return activeTurn;
  const message = messages.findLast(isDeliveredUserMessage);
  return message && (findTurnByMessage(state, message.id) ?? inferTurnRecord(message, 'suspended'));
}

/** The calls in a turn's reply that have this status. */
export function selectCalls(
  { draft }: EngineState,
  { messageId }: TurnRecord,
  status: ToolStatus,
): ToolPart[] {
  return getToolCalls(draft.replyTo(messageId)).filter((call) => call.status === status);
}

/** The messages between a user message and the next. */
export function selectReply({ tree }: EngineState, messageId: string): Message[] {
  const start = tree.getIndex(messageId) + 1;
  return start ? tree.messages.slice(start, findNextUserIndex(tree.messages, start)) : [];
}

export function selectLastReplyStatus(
  state: EngineState,
  messageId: string,
): MessageStatus | undefined {
  return selectReply(state, messageId).at(-1)?.status;
}

/** The turn of this user message, if it ended without completing. */
export function selectUnfinishedTurn(state: EngineState, message: Message): TurnRecord | undefined {
  const turn = findTurnByMessage(state, message.id);
  const replyStatus = message.undelivered ? undefined : selectLastReplyStatus(state, message.id);
  if (turn) {
    // The server may have completed a turn that failed for this client.
    const isComplete = replyStatus === 'complete' && turn.pendingRewind !== 'branch';
    return isUnfinished(turn.status) && !isComplete ? turn : undefined;
  }
  const status = replyStatus ?? message.status;
  if (!isUnfinished(status)) return undefined;
  return { ...inferTurnRecord(message, status), answers: selectUnsentApprovals(state, message.id) };
}

/** A history without records still shows an approval that was given, but whose call never ran. */
function selectUnsentApprovals(state: EngineState, messageId: string): AnsweredRequest[] {
  const reply = selectReply(state, messageId);
  if (reply.at(-1) !== state.draft.messages.findLast(({ undelivered }) => !undelivered)) return [];
  return getToolCalls(reply).flatMap((call) => {
    if (!call.approval?.approved || call.status !== 'cancelled' || mayHaveRun(call)) return [];
    const { id, ...decision } = call.approval;
    const answer = 'originalInput' in call ? { ...decision, input: call.input } : decision;
    return { request: { kind: 'approval', id, toolCallId: call.id }, answer } as const;
  });
}

/** What `retry()` sends: the unfinished turns after the last complete one, oldest first. */
export function selectUnfinishedTurns(state: EngineState): TurnRecord[] {
  const { draft } = state;
  const { messages, turnRecords } = draft.snapshot();
  const detached = turnRecords.filter(
    (turn) => isUnfinished(turn.status) && isDetached(state, turn),
  );
  // A failed regeneration is retried with the messages that were queued behind it.
  const regeneration = detached.find(({ pendingRewind }) => pendingRewind === 'branch');
  if (regeneration) {
    return turnRecords
      .slice(turnRecords.indexOf(regeneration))
      .filter(({ status }) => isUnfinished(status));
  }

  const turns: TurnRecord[] = [];
  let isLatestDelivered = true;
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index] as Message;
    if (message.role !== 'user') continue;
    const record = findTurnByMessage(state, message.id);
    const turn = selectUnfinishedTurn(state, message);
    if (!message.undelivered) {
      // Without a record, an earlier turn may already have been retried as a new message.
      const isStale =
        !record && (!isLatestDelivered || (turn?.status === 'stopped' && turns.length > 0));
      isLatestDelivered = false;
      if (isStale || (!turn && !(record && isPending(record)))) break;
    }
    if (turn) turns.unshift(turn);
  }
  const retryable = [...turns, ...detached].filter(({ isDismissed }) => !isDismissed);
  return retryable.length ? retryable : turns.slice(-1);
}
