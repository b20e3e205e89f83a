import type { Draft, Message } from 'turnstream';
import {
  allowsToolCalls,
  cancelUnstartedCall,
  classifyFinishReason,
  createFinishReasonError,
  omit,
} from 'turnstream/internal';
import type { AiSdkExtra } from './extra';
import { updateReplyNative, truncateReply } from './reduce-reply';
import { getCallNative, getHiddenParts, getReplyNative } from './native';
import { TRUNCATED_CALL } from './reduce-tools';

export function startReply(id: string | undefined, draft: Draft): void {
  if (!draft.reply && id) reopenReplayedReply(id, draft);
  // A server can reuse one id for every reply, which must not overwrite the earlier replies.
  const isIdUnused = id && !draft.message(id);
  if (!draft.reply) draft.addMessage(isIdUnused ? { id } : {});
  // The finish reason of an earlier run does not apply to this one.
  else {
    draft.addMessage({ ...omit(draft.reply, 'finishReason'), ...(isIdUnused && { serverId: id }) });
  }
}

/**
 * Reopens the last reply, if it has this id or, without an `id`, is unfinished.
 *
 * @returns The reply as it was, if it is reopened.
 */
export function reopenReply(id: string | undefined, draft: Draft): Message | undefined {
  const lastReply = draft.messages.findLast(
    ({ status, undelivered }) => !undelivered || status === 'sending',
  );
  if (lastReply?.role !== 'assistant') return undefined;
  const isSameReply = id
    ? (lastReply.serverId ?? lastReply.id) === id
    : lastReply.status !== 'complete';
  if (!isSameReply) return undefined;
  draft.updateMessage({ status: 'streaming' }, lastReply.id);
  return lastReply;
}

export function recordFinishReason(
  providerReason: string | undefined,
  draft: Draft<AiSdkExtra>,
): void {
  if (!providerReason) return;
  const reason = classifyFinishReason(providerReason);
  draft.setExtra({ finishReason: providerReason });
  // A failure is settled at `done`, because an `error` chunk with the message may follow.
  draft.updateMessage({ finishReason: reason === 'error' ? 'other' : reason });
}

export function endReply(draft: Draft<AiSdkExtra>): void {
  // A stream without `start` and `finish` must not inherit the reason of an earlier reply.
  const finishReason = draft.reply?.finishReason ? draft.extra.finishReason : null;
  draft.setExtra({ finishReason });
  if (finishReason && classifyFinishReason(finishReason) === 'error') {
    draft.settle({ status: 'failed', error: createFinishReasonError(finishReason) });
  } else completeReply(draft);
}

/** Handles a replay. After a reload, the restored history can already contain part of it. */
export function restartReply(id: string | undefined, draft: Draft): void {
  draft.restart();
  if (draft.reply) return;
  reopenReplayedReply(id, draft);
  // A new reply implies that the server received the only message that could have triggered it.
  const [previousMessage, lastMessage] = [draft.messages.at(-2), draft.messages.at(-1)];
  const isOnlyCandidate =
    !previousMessage || (previousMessage.role !== 'user' && previousMessage.status !== 'streaming');
  if (lastMessage?.undelivered && (isOnlyCandidate || lastMessage.status === 'sending')) {
    draft.addMessage({ ...omit(lastMessage, 'undelivered'), status: 'complete' });
  }
}

/** Reopens the last reply and removes its latest run's output, if the stream replays that run. */
function reopenReplayedReply(id: string | undefined, draft: Draft): void {
  const lastReply = reopenReply(id, draft);
  if (!lastReply) return;
  const { kept: keptPartCount = 0 } = getReplyNative(lastReply);
  const keptHiddenParts = getHiddenParts(lastReply).filter(
    ({ at: index }) => index < keptPartCount,
  );
  truncateReply(draft, keptPartCount, keptHiddenParts);
}

/**
 * The stream does not mark client-side tools, so any call without output is treated as one. That
 * does not hold after a reason such as `length`, where the server has skipped its own tools.
 */
function completeReply(draft: Draft): void {
  const parts = draft.reply?.parts ?? [];
  const { kept: keptPartCount = 0 } = getReplyNative(draft.reply);
  const earlyApprovedIds: string[] = [];
  const canRunCalls = allowsToolCalls(draft.reply?.finishReason);
  if (!canRunCalls) for (const { id } of draft.requests) draft.closeRequest(id);
  let shouldContinue = draft.requests.length > 0;
  parts.forEach((call, index) => {
    if (call.type !== 'tool' || 'output' in call) return;
    if (call.status === 'queued' && !('input' in call)) {
      return draft.updateTool(call.id, TRUNCATED_CALL);
    }
    const { approval, providerExecuted } = getCallNative(call);
    // An answer given before this run ended has not been sent to the server yet.
    const isApprovalUnsent =
      index >= keptPartCount && call.approval && approval?.['approved'] === undefined;
    const isClientCall = call.status === 'running' && !isApprovalUnsent && !providerExecuted;
    if (!canRunCalls) {
      // A call that an earlier run approved may have run on the server.
      const isUnstarted =
        call.status === 'awaiting-confirmation' ||
        (index >= keptPartCount && call.status === 'running' && !providerExecuted);
      if (isUnstarted) draft.updateTool(call.id, cancelUnstartedCall(call));
      return;
    }
    if (isClientCall) draft.updateTool(call.id, { status: 'queued' });
    if (isApprovalUnsent && call.status === 'running') earlyApprovedIds.push(call.id);
    if (isClientCall || isApprovalUnsent) shouldContinue = true;
  });
  if (shouldContinue) updateReplyNative(draft, { kept: parts.length });
  draft.settle({ status: 'complete' });
  for (const id of earlyApprovedIds) draft.updateTool(id, { status: 'running' });
}
