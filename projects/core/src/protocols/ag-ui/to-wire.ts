import { textOf, toolInputText, type Message, type PlainMessage, type ToolPart } from 'turnstream';
import { createId, isEndedEarly, toWireHistory } from 'turnstream/internal';
import { toContent, toResultContent } from './parts';
import { isApprovalConsumed } from './requests';
import { getCallNative } from './native';
import type { AgUiMessage, AgUiToolCall, Annotations, ResumeEntry, ToolResult } from './wire';

/** `mergeCall` compares this with results that servers have stored, so it must not change. */
const NO_RESULT_CONTENT = 'No result was reported.';

/** One AG-UI message of a reply, and the tool results that must follow it. */
interface ReplyEntry {
  message: Annotations & {
    readonly id: string;
    readonly role: 'assistant' | 'reasoning';
    readonly content?: string;
    readonly toolCalls?: readonly AgUiToolCall[];
  };
  readonly results: ToolResult[];
}

/**
 * Converts a history to AG-UI messages. Servers reject a tool call without a result, so a stopped
 * or interrupted call gets a result that reports this. Activities are never sent.
 *
 * @param resume - The interrupt answers in the same request. The server adds those calls' results.
 */
export function toAgUiMessages(
  messages: readonly (Message | PlainMessage)[],
  resume: readonly ResumeEntry[] = [],
): AgUiMessage[] {
  return messages.flatMap((message, index) =>
    convertMessage(message, index === messages.length - 1, resume),
  );
}

/** Converts a history for a request, in which providers must accept every reply that ended early. */
export function toRequestMessages(
  messages: readonly (Message | PlainMessage)[],
  resume: readonly ResumeEntry[] = [],
): AgUiMessage[] {
  return toWireHistory(
    messages,
    (message, isLast) => {
      const entries = convertMessage(message, isLast, resume).filter((entry) => !isBlank(entry));
      if (!isEndedEarly(message)) return entries;
      // Providers reject reasoning without the output that it led to.
      return entries.slice(0, entries.findLastIndex(({ role }) => role !== 'reasoning') + 1);
    },
    ({ role }, message) => role === 'reasoning' || (role === 'tool' && isEndedEarly(message)),
  );
}

function isBlank(message: AgUiMessage): boolean {
  return message.role === 'assistant' && !message.toolCalls && !message.content?.trim();
}

function convertMessage(
  message: Message | PlainMessage,
  isLastMessage: boolean,
  resume: readonly ResumeEntry[],
): AgUiMessage[] {
  const isAwaitingServerResult = (call: ToolPart): boolean =>
    !getCallNative(call).result &&
    !isApprovalConsumed(call) &&
    (call.status === 'running' ||
      call.status === 'awaiting-confirmation' ||
      resume.some(
        ({ interruptId }) =>
          (call.status === 'unknown' && !call.error) || interruptId === call.approval?.id,
      ));

  const { role } = message;
  if ('content' in message) return [{ ...message, id: message.id ?? createId() }];
  const id = message.serverId ?? message.id;
  if (role === 'user') return [{ id, role, content: toContent(message), ...message.native }];
  if (role === 'system') return [{ id, role, content: textOf(message), ...message.native }];
  return splitReply(message, (call) => isLastMessage && isAwaitingServerResult(call));
}

function splitReply(
  reply: Message,
  isAwaitingServerResult: (call: ToolPart) => boolean,
): AgUiMessage[] {
  const entries = new Map<string, ReplyEntry>();
  const upsertEntry = (
    role: ReplyEntry['message']['role'],
    id: string,
    annotations?: Annotations,
  ): ReplyEntry => {
    const entry = entries.get(role + id) ?? { message: { id, role }, results: [] };
    entry.message = { ...annotations, ...entry.message };
    entries.set(role + id, entry);
    return entry;
  };

  for (const part of reply.parts) {
    if ((part.type === 'text' && part.text) || part.type === 'reasoning') {
      const role = part.type === 'text' ? 'assistant' : 'reasoning';
      const entry = upsertEntry(role, part.id ?? reply.id, part.native);
      entry.message = { ...entry.message, content: (entry.message.content ?? '') + part.text };
    } else if (part.type === 'tool' && isCompleteCall(part)) {
      const { parent = { id: part.id } } = getCallNative(part);
      const entry = upsertEntry('assistant', parent.id, parent);
      const { toolCalls = [] } = entry.message;
      entry.message = { ...entry.message, toolCalls: [...toolCalls, toCall(part)] };
      if (!isAwaitingServerResult(part)) entry.results.push(toResult(part));
    }
  }
  return [...entries.values()].flatMap(({ message, results }) => [
    message as AgUiMessage,
    ...results,
  ]);
}

/** Returns `false` for a call whose arguments were truncated. */
export function isCompleteCall(call: ToolPart): boolean {
  return call.status !== 'cancelled' || call.input !== undefined;
}

function toCall(call: ToolPart): AgUiToolCall {
  const { id, name } = call;
  const { metadata, encryptedValue } = getCallNative(call);
  return {
    id,
    type: 'function',
    function: { name, arguments: toolInputText(call) },
    metadata,
    encryptedValue,
  };
}

export function toResult(call: ToolPart): ToolResult {
  const { id: toolCallId, status, output, error } = call;
  const { result } = getCallNative(call);
  const base = { id: `${toolCallId}-result`, role: 'tool', toolCallId } as const;
  if (result) return { ...base, ...result, content: output as ToolResult['content'] };
  if (status !== 'success') return { ...base, content: error ?? NO_RESULT_CONTENT, error };
  return { ...base, content: toResultContent(output) };
}
