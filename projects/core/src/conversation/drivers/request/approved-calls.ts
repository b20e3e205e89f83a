import { toErrorData, type StreamError } from '../../../errors/stream-error';
import { MAY_HAVE_RUN, cancelUnstartedCall, mayHaveRun } from '../../../model/end-message';
import type { Message, Part, ToolPart } from '../../../model/message';
import type { ApprovalRequest } from '../../../model/request';
import type { TurnRecord } from '../../../model/turn-record';
import { omit } from '../../../util/omit';
import type { EngineState } from '../../store/engine-state';
import { selectCalls } from '../../store/selectors';
import { updateTurn } from '../../store/turn-records';

/* An approved call is `running` for the request that is to run it, and there must be only one. */

/** A stop could not decline this approval, so its call is not cancelled after all. */
export function reportOpenApproval(
  { draft }: EngineState,
  { toolCallId = '' }: ApprovalRequest,
  error: StreamError,
): void {
  draft.updateTool(toolCallId, {
    status: 'unknown',
    error: 'The approval may still be open on the server.',
  });
  draft.set({ error: toErrorData(error) });
}

/** Calls whose approval was never sent, or was refused, cannot have run. */
export function cancelApprovedCalls(state: EngineState, turn: TurnRecord): void {
  for (const call of selectCalls(state, turn, 'running')) {
    if (hasPendingApproval(turn, call)) state.draft.updateTool(call.id, cancelUnstartedCall(call));
  }
}

/** After a reload, a running call's outcome is unknown, unless its approval has yet to be sent. */
export function endLostCalls(state: EngineState, turn: TurnRecord): void {
  for (const call of selectCalls(state, turn, 'running')) {
    const { id } = call;
    if (!hasPendingApproval(turn, call)) {
      state.draft.updateTool(id, { ...MAY_HAVE_RUN, status: 'unknown' });
    }
  }
}

/** A retry runs the approved calls that cannot have run, and leaves the others as they ended. */
export function resumeApprovedCalls(state: EngineState, turn: TurnRecord): void {
  const { draft } = state;
  if (!turn.answers.length) return;
  const approvedCalls = new Map<string, Part>();
  for (const { id, parts } of draft.replyTo(turn.messageId)) {
    for (const call of parts.filter((part) => hasPendingApproval(turn, part))) {
      const shouldRun = call.status === 'cancelled' && !mayHaveRun(call);
      const resumed: ToolPart = shouldRun ? { ...omit(call, 'error'), status: 'running' } : call;
      if (shouldRun) draft.addPart(resumed, id);
      approvedCalls.set(call.id, resumed);
    }
  }
  if (!turn.checkpoint) return;
  const getCurrent = (part: Part): Part =>
    (hasPendingApproval(turn, part) && approvedCalls.get(part.id)) || part;
  const reply = turn.checkpoint.reply.map((message): Message => ({
    ...message,
    parts: message.parts.map(getCurrent),
  }));
  updateTurn(state, turn, { checkpoint: { ...turn.checkpoint, reply } });
}

function hasPendingApproval({ answers }: TurnRecord, part: Part): part is ToolPart {
  if (part.type !== 'tool' || !part.approval?.approved) return false;
  const { id, approval } = part;
  return answers.some(
    ({ request }) =>
      request.kind === 'approval' && request.id === approval.id && request.toolCallId === id,
  );
}
