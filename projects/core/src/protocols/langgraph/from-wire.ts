import {
  isObject,
  isString,
  toUsage,
  type Draft,
  type Message,
  type ToolPart,
  type Usage,
} from 'turnstream';
import { classifyFinishReason, compact, omit } from 'turnstream/internal';
import { isMissingResult } from './missing-results';
import { toContentParts, toResultFields } from './parts';
import { isAiMessage, type LangGraphMessage } from './wire';

/**
 * Converts a thread's messages, and keeps what only `draft` knows of them.
 *
 * @param isRunning - Whether a run may still answer the calls after the last user message.
 */
export function fromWireMessages(
  wireMessages: readonly LangGraphMessage[],
  draft: Draft,
  isRunning: boolean,
): Message[] {
  const messages: Message[] = [];
  /** Models reuse call ids, so each call takes the nearest result that follows it. */
  const results = new Map<string | undefined, LangGraphMessage>();
  let isLastTurn = true;
  for (const [index, wireMessage] of [...wireMessages.entries()].reverse()) {
    const id = wireMessage.id ?? `message-${index}`;
    const local = draft.message(id);
    if (isMissingResult(wireMessage)) continue;
    if (wireMessage.type === 'tool') results.set(wireMessage.tool_call_id, wireMessage);
    else if (wireMessage.type === 'human') {
      const parts = toContentParts(wireMessage.content);
      const localFields = local && omit(local, 'undelivered');
      messages.push({ ...localFields, id, role: 'user', parts, status: 'complete' });
      isLastTurn = false;
      results.clear();
    } else if (isAiMessage(wireMessage)) {
      const calls = (wireMessage.tool_calls ?? []).map(({ id: callId, name, args }, position) => {
        const call = {
          type: 'tool',
          id: callId ?? `${id}:${position}`,
          name,
          input: args ?? {},
        } as const;
        const localCall = local && draft.part('tool', call.id, id);
        return toCall(call, localCall, results.get(call.id), isRunning && isLastTurn);
      });
      const parts = [...toContentParts(wireMessage.content), ...calls];
      messages.push({
        id,
        role: 'assistant',
        parts,
        status: 'complete',
        ...toEndFields(wireMessage),
        native: { ...local?.native, isStored: true },
      });
    }
  }
  return addUnstoredReplies(messages.reverse(), draft, isRunning);
}

/** Whether the thread's state has this reply, so that a fragment of it is a repetition. */
export function isStored(message: Message | undefined): boolean {
  return !!message?.native;
}

/** Whether this is the partial reply of a run that has ended, which the server does not store. */
export function isLocalMessage(message: Message): boolean {
  return isUnstoredReply(message) && message.parts.length > 0;
}

export function createEmptyReply(userMessage: Message, status: Message['status']): Message {
  return { id: `${userMessage.id}:reply`, role: 'assistant', parts: [], status };
}

function isUnstoredReply(message: Message): boolean {
  const { role, status } = message;
  return (
    role === 'assistant' && !isStored(message) && status !== 'streaming' && status !== 'complete'
  );
}

function toCall(
  call: Omit<ToolPart, 'status'>,
  localCall: ToolPart | undefined,
  result: LangGraphMessage | undefined,
  isRunning: boolean,
): ToolPart {
  // The graph has continued without this decision, so it had another tab's.
  const isSuperseded =
    localCall?.approval && !localCall.native?.['isDecisionAccepted'] && (result ?? isRunning);
  const local = isSuperseded ? undefined : localCall;
  const { approval, originalInput, input, native } = local ?? {};
  const fields = {
    ...call,
    ...compact({ approval, native }),
    ...(originalInput !== undefined && { input, originalInput }),
  };
  if (result) return { ...fields, ...toResultFields(result, local) };
  if (local?.status === 'cancelled') return local;
  return { ...fields, status: isRunning ? 'running' : 'unknown' };
}

function toEndFields({
  usage_metadata: usage,
  response_metadata: metadata,
}: LangGraphMessage): Pick<Message, 'usage' | 'finishReason'> {
  const providerReason = metadata?.['finish_reason'] ?? metadata?.['stop_reason'];
  const reason = isString(providerReason) ? classifyFinishReason(providerReason) : undefined;
  return compact({
    usage: usage ? toMessageUsage(usage) : undefined,
    finishReason: reason === 'error' ? 'other' : reason,
  });
}

function toMessageUsage(usage: Readonly<Record<string, unknown>>): Usage {
  const getDetail = (group: string, name: string): unknown =>
    isObject(usage[group]) ? usage[group][name] : undefined;
  return toUsage({
    inputTokens: usage['input_tokens'],
    outputTokens: usage['output_tokens'],
    totalTokens: usage['total_tokens'],
    reasoningTokens: getDetail('output_token_details', 'reasoning'),
    cachedInputTokens: getDetail('input_token_details', 'cache_read'),
    cacheWriteTokens: getDetail('input_token_details', 'cache_creation'),
  });
}

/** The server stores no partial reply. One that is shown stays, and an empty one marks any other. */
function addUnstoredReplies(
  messages: readonly Message[],
  draft: Draft,
  isRunning: boolean,
): Message[] {
  const repliesByParentId = new Map<string | undefined, Message>();
  for (const [index, message] of draft.messages.entries()) {
    const parent = draft.messages[index - 1];
    if (isUnstoredReply(message)) repliesByParentId.set(parent?.serverId ?? parent?.id, message);
  }
  return messages.flatMap((message, index) => {
    const next = messages[index + 1];
    if (next ? next.role !== 'user' : isRunning) return [message];
    const isUnanswered = next && message.role === 'user';
    const reply =
      repliesByParentId.get(message.id) ?? (isUnanswered && createEmptyReply(message, 'stopped'));
    return reply ? [message, reply] : [message];
  });
}
