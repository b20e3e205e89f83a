import type { Message, NativeData, Part, PlainMessage, ToolPart } from 'turnstream';
import { createId, isEndedEarly } from 'turnstream/internal';
import { splitEditedCall } from './edited-call';
import { getCallNative, getHiddenParts } from './native';
import type { UiMessage, UiPart } from './wire';

export type WirePart = UiPart & NativeData;

/** Converts a history to AI SDK messages, including all metadata that the server requires. */
export function toUiMessages(messages: readonly (Message | PlainMessage)[]): UiMessage[] {
  const lastIndex = messages.length - 1;
  // Servers reject a message without parts, such as a reply that failed before any output.
  return messages
    .map((message, index) => toUiMessage(message, index === lastIndex))
    .filter(({ parts }) => parts.length);
}

export function toUiMessage(message: Message | PlainMessage, isLastMessage: boolean): UiMessage {
  const { id = createId(), role } = message;
  if ('content' in message) {
    const part: WirePart = { type: 'text', text: message.content };
    return { id, role, parts: [part] };
  }
  const parts = message.parts.map((part) => toUiPart(part, message, isLastMessage));
  // Insert in reverse order, because `at` is an index into the rendered parts only.
  const hiddenParts = parts.some(Boolean) ? getHiddenParts(message).toReversed() : [];
  for (const { at: index, part } of hiddenParts) parts.splice(index, 0, part);
  // A loop, because `flatMap` for each message doubles the time to convert a long history.
  const wireParts: WirePart[] = [];
  for (const part of parts) {
    if (Array.isArray(part)) wireParts.push(...part);
    else if (part) wireParts.push(part);
  }
  return { id: message.serverId ?? id, role, parts: wireParts, metadata: message.metadata };
}

function toUiPart(
  part: Part,
  message: Message,
  isInLastMessage: boolean,
): WirePart | WirePart[] | undefined {
  const { type, id, native } = part;
  switch (type) {
    case 'text':
    case 'reasoning': {
      const { state = native && isEndedEarly(message) && 'streaming', ...fields } = native ?? {};
      return {
        type,
        ...(type === 'reasoning' && { id }),
        text: part.text,
        ...fields,
        ...(state === 'streaming' && { state }),
      };
    }
    case 'file':
      return { type, url: part.url, mediaType: part.mediaType, filename: part.name, ...native };
    case 'source': {
      const { url, title } = part;
      return { type: url ? 'source-url' : 'source-document', sourceId: id, url, title, ...native };
    }
    case 'data':
      return { type: `data-${part.name}`, id, data: part.data };
    case 'tool':
      // Omit a call whose arguments were truncated.
      return part.status === 'cancelled' && part.input === undefined
        ? undefined
        : splitEditedCall(part).map((call) => toUiCall(call, isInLastMessage));
  }
}

function toUiCall(call: ToolPart, isInLastMessage: boolean): WirePart {
  const { id: toolCallId, name, title, input = {} } = call;
  const { dynamic, ...native } = getCallNative(call);
  return {
    ...(dynamic ? { type: 'dynamic-tool', toolName: name } : { type: `tool-${name}` }),
    ...native,
    toolCallId,
    title,
    input,
    ...toCallState(call, isInLastMessage),
  };
}

/** The server rejects a history in which any server-side or client-side call has no result. */
function toCallState(call: ToolPart, isInLastMessage: boolean): NativeData {
  const { status, output, error } = call;
  const { approval: requestedApproval, state, providerExecuted } = getCallNative(call);
  // A confirmation requested by the client-side toolbox is not sent to the server.
  const approval =
    requestedApproval && call.approval?.id === requestedApproval.id
      ? { ...requestedApproval, ...call.approval }
      : undefined;
  const isDenied = approval?.approved === false;
  if (isInLastMessage && requestedApproval && status === 'awaiting-confirmation') {
    return { state: 'approval-requested' };
  }
  const isApprovalUnsent = isDenied ? !state : status === 'running';
  if (isInLastMessage && approval && isApprovalUnsent) {
    return { state: 'approval-responded', approval };
  }
  if (isDenied) return { state: 'output-denied', approval };
  if (status === 'success') return { state: 'output-available', output: output ?? null, approval };
  if (!error && (providerExecuted || (isInLastMessage && status !== 'unknown'))) {
    return { state: 'input-available', approval: undefined };
  }
  return { state: 'output-error', errorText: error ?? 'The tool returned no result.', approval };
}
