import { endMessage, mayHaveRun } from '../../../model/end-message';
import type { FinalStatus, Message, Part } from '../../../model/message';
import { getToolCalls, hasResult } from '../../../model/messages';
import type { TurnRecord } from '../../../model/turn-record';
import type { EngineState } from '../../store/engine-state';
import { hasNewOutput } from '../../store/has-new-output';
import { switchBranch } from '../../store/switch-branch';
import { updateTurn } from '../../store/turn-records';

/** Returns to the turn's checkpoint. The earlier reply is replaced, or becomes a branch. */
export function rewind(state: EngineState, turn: TurnRecord): void {
  const { draft, tree } = state;
  const earlierReply = tree.getMessagesAfter(turn.messageId);
  const replacedBranchId = turn.pendingRewind === 'branch' ? earlierReply[0]?.id : undefined;
  if (replacedBranchId !== undefined) tree.addBranch(replacedBranchId);
  const replacedReply = replacedBranchId === undefined ? earlierReply : undefined;
  updateTurn(state, turn, { pendingRewind: undefined, replacedReply, replacedBranchId });
  draft.restart();
}

/** Discards the output of the current request. It is restored if no other output follows. */
export function restartRequest(state: EngineState, turn: TurnRecord): void {
  if (hasNewOutput(state.tree.getMessagesAfter(turn.messageId), turn)) rewind(state, turn);
  else state.draft.restart();
}

/** Whether a tool that is not in `previous` would count as having run, if the turn ended now. */
export function hasToolProgress(
  messages: readonly Message[],
  previous: readonly Message[],
): boolean {
  const count = (list: readonly Message[]): number =>
    countToolProgress(list.map((message) => endMessage(message, 'interrupted')));
  return count(messages) > count(previous);
}

/** Restores the earlier reply if the turn has produced no output. Returns the updated record. */
export function undoRewind(state: EngineState, turn: TurnRecord, status: FinalStatus): TurnRecord {
  const { draft, tree } = state;
  const { messageId, replacedReply, replacedBranchId } = turn;
  if (!replacedReply && replacedBranchId === undefined) return turn;
  if (replacedReply) tree.focusExchange(messageId);
  const reply = tree.getMessagesAfter(messageId);
  const cleared = { replacedReply: undefined, replacedBranchId: undefined };
  // With `rebaseExtra`, a complete reply's only output can be its change to `extra`.
  if (hasNewOutput(reply, turn) || (status === 'complete' && state.definition.rebaseExtra)) {
    return updateTurn(state, turn, cleared);
  }
  if (replacedBranchId !== undefined) {
    switchBranch(state, () => tree.restoreReply(messageId, replacedBranchId));
  } else {
    // It is streaming if the turn had resumed an approved call in it.
    const restored = (replacedReply ?? []).map((message) =>
      message.status === 'streaming' ? endMessage(message, status) : message,
    );
    switchBranch(state, () =>
      tree.replace([...tree.messages.slice(0, tree.messages.length - reply.length), ...restored]),
    );
  }
  draft.trackAll();
  return updateTurn(state, turn, {
    ...cleared,
    pendingRewind: replacedReply ? 'replace' : 'branch',
  });
}

/**
 * What a retry keeps of an unfinished reply: `checkpointReply`, or everything up to the last tool
 * that may have run since, so that the agent does not run it again.
 */
export function selectReplyToKeep(
  reply: readonly Message[],
  checkpointReply: readonly Message[],
): readonly Message[] {
  if (countToolProgress(reply) <= countToolProgress(checkpointReply)) return checkpointReply;
  const lastIndex = reply.findLastIndex(({ parts }) => parts.some(hasEffect));
  return reply.slice(0, lastIndex + 1).map((message, index) =>
    index < lastIndex
      ? { ...message, status: 'complete' }
      : {
          ...message,
          parts: message.parts.slice(0, message.parts.findLastIndex(hasEffect) + 1),
          status: 'streaming',
        },
  );
}

/** An approved call counts again once it has its result, or a retry would approve it twice. */
function countToolProgress(messages: readonly Message[]): number {
  const calls = getToolCalls(messages);
  return calls.filter(hasEffect).length + calls.filter(hasResult).length;
}

/** Whether a part is a call that ran, was decided on, or may have run with complete arguments. */
function hasEffect(part: Part): boolean {
  if (part.type !== 'tool') return false;
  return hasResult(part) || !!part.approval || (mayHaveRun(part) && 'input' in part);
}
