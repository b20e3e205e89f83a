import {
  getToolCalls,
  textOf,
  toolInputText,
  type Message,
  type Part,
  type PlainMessage,
  type ToolPart,
} from 'turnstream';
import { compact, omit, toInlineText, toResultText, toWireName } from 'turnstream/internal';
import { getMessageNative, getPartNative } from './native';
import { joinContent, type ResponsesContent, type ResponsesItem } from './wire';

/** Converts a message to items of a request's `input`. */
export function toInputItems(
  message: Message | PlainMessage,
  maxResultLength: number,
): ResponsesItem[] {
  const { role } = message;
  if (!('parts' in message)) return toMessageItems(role, message.content);
  const { parts } = message;
  if (role !== 'assistant') {
    const hasFiles = parts.some(({ type }) => type === 'file');
    return [
      { type: 'message', role, content: hasFiles ? parts.flatMap(toContent) : textOf(message) },
    ];
  }
  const { pendingItems = [] } = getMessageNative(message);
  const isReplayable = parts.every(canReplayPart);
  return [
    ...parts.flatMap((part) => toOutputItems(part, isReplayable)),
    ...pendingItems.filter(({ type }) => type !== 'reasoning'),
    ...toAnswerItems(message, maxResultLength),
  ].map((item) => omit(item, 'created_by') as ResponsesItem);
}

/** Answers every call in `reply`, regardless of its status, because the server rejects an open one. */
export function toAnswerItems(reply: Message, maxResultLength: number): ResponsesItem[] {
  return getToolCalls([reply]).flatMap((call): ResponsesItem[] => {
    if (isFunctionCall(call)) {
      const output = toResultText(call, maxResultLength);
      return [{ type: 'function_call_output', call_id: call.id, output }];
    }
    const { item, resultItem } = getPartNative(call);
    if (item?.type !== 'mcp_approval_request') return [];
    // An approval without a result makes the server run the tool, so only one request may have it.
    const approve = !!resultItem || (call.status === 'running' && !!call.approval?.approved);
    const reason = approve ? undefined : (call.approval?.reason ?? call.error);
    return [
      {
        type: 'mcp_approval_response',
        approval_request_id: call.id,
        approve,
        ...compact({ reason }),
      },
      ...(resultItem ? [resultItem] : []),
    ];
  });
}

function toMessageItems(role: Message['role'], content: string, phase?: unknown): ResponsesItem[] {
  if (role === 'assistant' && !content.trim()) return [];
  return [{ type: 'message', role, content, ...compact({ phase }) }];
}

/** Item ids tie a reply to its reasoning, which must be self-contained and describe the same text. */
function canReplayPart(part: Part): boolean {
  const { item, precedingItems = [] } = getPartNative(part);
  if (part.type === 'text' && item && joinContent(item.content) !== part.text) return false;
  return precedingItems.every(
    ({ type, encrypted_content }) => type !== 'reasoning' || encrypted_content,
  );
}

/** @param isReplayable - If `false`, reasoning and the item ids that depend on it are left out. */
function toOutputItems(part: Part, isReplayable: boolean): ResponsesItem[] {
  if (part.type !== 'text' && part.type !== 'tool') return [];
  const { item, precedingItems = [] } = getPartNative(part);
  const replayedItem = isReplayable ? item : undefined;
  const prefix = precedingItems.filter(({ type }) => isReplayable || type !== 'reasoning');
  if (part.type !== 'tool') {
    const items = replayedItem
      ? [replayedItem]
      : toMessageItems('assistant', part.text, item?.['phase']);
    return [...prefix, ...items];
  }
  if (isFunctionCall(part)) {
    const fields = {
      call_id: part.id,
      name: toWireName(part.name),
      arguments: toolInputText(part),
    };
    return [...prefix, { ...replayedItem, type: 'function_call', ...fields }];
  }
  return item && (isReplayable || item.type.startsWith('mcp_')) ? [...prefix, item] : prefix;
}

/** A call in a history that the app supplied has no `itemType`. */
function isFunctionCall(call: ToolPart): boolean {
  return (getPartNative(call).itemType ?? 'function_call') === 'function_call';
}

function toContent(part: Part): ResponsesContent[] {
  if (part.type === 'text') return part.text ? [{ type: 'input_text', text: part.text }] : [];
  if (part.type !== 'file' || !part.url) return [];
  const { mediaType, url, name: filename = 'file' } = part;
  if (/^image\/(?!svg)/.test(mediaType)) {
    return [{ type: 'input_image', image_url: url, detail: 'auto' }];
  }
  if (!url.startsWith('data:')) return [{ type: 'input_file', file_url: url }];
  const text = toInlineText(url, mediaType, filename);
  return [
    text === undefined
      ? { type: 'input_file', filename, file_data: url }
      : { type: 'input_text', text },
  ];
}
