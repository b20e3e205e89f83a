import {
  getToolCalls,
  toUsage,
  type Draft,
  type FinishReason,
  type ToolPart,
  type Usage,
} from 'turnstream';
import {
  classifyFinishReason,
  createFinishReasonError,
  toCreatedAtField,
  toServerError,
} from 'turnstream/internal';
import type { EndEvent, ResponsesEvent } from './events';
import { getMessageNative, getPartNative } from './native';
import { SUMMARY_SEPARATOR, addSource, finishItem, startItem, updateNative } from './reduce-items';
import { requestApproval } from './requests';
import type { ResponsesResource } from './wire';

export function reduce(event: ResponsesEvent, draft: Draft): void {
  switch (event.type) {
    case 'response.output_text.delta':
    case 'response.refusal.delta':
      return draft.append('text', event.delta, undefined, `${event.output_index}`);
    case 'response.function_call_arguments.delta':
      return draft.appendInput(event.call_id ?? '', event.delta);
    case 'response.reasoning_text.delta':
    case 'response.reasoning_summary_text.delta':
      return draft.append('reasoning', event.delta, undefined, `${event.output_index}`);
    case 'response.reasoning_summary_part.added':
      if (!event.summary_index) return;
      return draft.append('reasoning', SUMMARY_SEPARATOR, undefined, `${event.output_index}`);
    case 'response.output_text.annotation.added':
      return addSource(event.annotation, draft);
    case 'response.output_item.added':
      return startItem(event.item, `${event.output_index}`, draft);
    case 'response.output_item.done':
      return finishItem(event.item, `${event.output_index}`, draft);
    case 'response.created':
      return startReply(event, draft);
    case 'response.completed':
    case 'response.incomplete':
    case 'response.failed':
    case 'response.cancelled':
      return finishReply(event, draft);
    case 'approval-restored':
      return requestApproval(event.call, draft);
    case 'error':
      if (draft.reply) updateNative(draft, { hasEnded: true });
      return draft.settle({ status: 'failed', error: event.error });
    case 'response.queued':
    case 'response.in_progress':
    case 'unknown':
      return;
  }
}

function startReply(
  { response, toolAliases }: ResponsesEvent & { type: 'response.created' },
  draft: Draft,
): void {
  const { id, model, created_at } = response;
  const lastMessage = draft.messages.at(-1);
  const { responseId, hasEnded } = getMessageNative(lastMessage);
  draft.addMessage({
    // After a reload, the replay replaces the partial reply.
    ...(lastMessage && responseId === id && !hasEnded && { id: lastMessage.id }),
    ...toCreatedAtField(created_at),
    ...(model && { metadata: { model } }),
    native: { responseId: id, ...(toolAliases && { toolAliases }) },
  });
}

function finishReply({ type, response }: EndEvent, draft: Draft): void {
  // Some servers send `response.completed` with another status.
  const status =
    type === 'response.completed'
      ? (response.status ?? 'completed')
      : type.slice('response.'.length);
  const isCompleted = status === 'completed';
  updateNative(draft, { hasEnded: true, isStored: isCompleted && response.store !== false });
  if (response.usage) draft.updateMessage({ usage: toResponseUsage(response.usage) });
  if (status === 'cancelled') return draft.settle({ status: 'stopped' });
  if (status === 'failed') {
    return draft.settle({ status: 'failed', error: toServerError(response.error) });
  }
  const calls = getToolCalls(draft.reply ? [draft.reply] : []).filter(
    ({ status }) => status === 'queued',
  );
  let finishReason: FinishReason = calls.length ? 'tool-calls' : 'stop';
  if (!isCompleted) {
    const providerReason = response.incomplete_details?.reason ?? 'other';
    const reason = classifyFinishReason(providerReason);
    if (reason === 'error') {
      return draft.settle({ status: 'failed', error: createFinishReasonError(providerReason) });
    }
    finishReason = reason;
  }
  for (const call of calls) releaseCall(call, isCompleted, draft);
  draft.updateMessage({ finishReason });
  draft.settle({ status: 'complete' });
}

/** Leaves a function call queued, asks for an MCP approval, or cancels a call that may be truncated. */
function releaseCall(call: ToolPart, isResponseCompleted: boolean, draft: Draft): void {
  const { id } = call;
  const { item } = getPartNative(call);
  if (!isResponseCompleted || !item || (item.status ?? 'completed') !== 'completed') {
    draft.updateTool(id, {
      status: 'cancelled',
      error: 'The tool call was truncated and did not run.',
    });
  } else if (item.type === 'mcp_approval_request') {
    requestApproval(call, draft);
  }
}

function toResponseUsage(usage: NonNullable<ResponsesResource['usage']>): Usage {
  return toUsage({
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    totalTokens: usage.total_tokens,
    reasoningTokens: usage.output_tokens_details?.reasoning_tokens,
    cachedInputTokens: usage.input_tokens_details?.cached_tokens,
  });
}
