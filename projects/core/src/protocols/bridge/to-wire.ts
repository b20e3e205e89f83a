import {
  textOf,
  getToolCalls,
  toolInputText,
  type Message,
  type PlainMessage,
  type ToolPart,
} from 'turnstream';
import { PLACEHOLDER_TEXT, toResultText, toWireHistory, toWireName } from 'turnstream/internal';
import { toContent } from './parts';
import type { ChatMessage, ChatToolCall } from './wire';

/** Converts a history to the `messages` of a request. */
export function toChatHistory(
  history: readonly (Message | PlainMessage)[],
  maxResultLength: number,
  hasTools: boolean,
): ChatMessage[] {
  const convert = (message: Message | PlainMessage, isLast: boolean): ChatMessage[] => {
    const entries = toChatMessages(message, maxResultLength);
    if (!hasTools || !('parts' in message)) return entries;
    // With tools on offer, DeepSeek requires the reasoning of replies without calls too.
    const reasoning = toReasoningContent(message);
    if (!reasoning || (isLast && !entries.length)) return entries;
    const [reply = { role: 'assistant', content: PLACEHOLDER_TEXT }, ...results] = entries;
    return [{ ...reply, ...reasoning }, ...results];
  };
  return toWireHistory(history, convert, ({ role }) => role === 'tool');
}

/**
 * Converts `message` to wire messages. Each tool call is followed by exactly one result, regardless
 * of its status, because providers reject a history with a call that has no result.
 */
export function toChatMessages(
  message: Message | PlainMessage,
  maxResultLength = Infinity,
): ChatMessage[] {
  if (!('parts' in message)) {
    const { role, content } = message;
    return role === 'assistant' && !content.trim() ? [] : [{ role, content }];
  }
  const { role, parts } = message;
  const text = textOf(message);
  if (role !== 'assistant') {
    const hasFiles = parts.some(({ type }) => type === 'file');
    return [{ role, content: hasFiles ? parts.flatMap(toContent) : text }];
  }
  const calls = getToolCalls([message]);
  const details = message.native?.['reasoningDetails'];
  const detailsField = Array.isArray(details) && { reasoning_details: details };
  // Providers also reject an empty assistant message.
  if (!calls.length) return text.trim() ? [{ role, content: text, ...detailsField }] : [];
  return [
    {
      role,
      content: text.trim() ? text : null,
      ...toReasoningContent(message),
      ...detailsField,
      tool_calls: calls.map(toChatCall),
    },
    ...calls.map((call): ChatMessage => ({
      role: 'tool',
      tool_call_id: call.id,
      content: toResultText(call, maxResultLength),
    })),
  ];
}

function toChatCall(call: ToolPart): ChatToolCall {
  const extraContent = call.native?.['extra_content'];
  return {
    id: call.id,
    type: 'function',
    function: { name: toWireName(call.name), arguments: toolInputText(call) },
    ...(extraContent !== undefined && { extra_content: extraContent }),
  };
}

/** DeepSeek requires this field with the tool calls. Providers that never send it may reject it. */
function toReasoningContent({ native, parts }: Message): { reasoning_content: string } | undefined {
  if (native?.['reasoningField'] !== 'reasoning_content') return undefined;
  const texts = parts.map((part) => (part.type === 'reasoning' ? part.text : ''));
  return { reasoning_content: texts.join('') };
}
