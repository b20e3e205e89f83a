import type { Draft, TextPart } from 'turnstream';
import { getMessageNative, type MessageNative, type PartNative } from './native';
import {
  isCallItem,
  toCallInput,
  toCallResult,
  toImagePart,
  toSourcePart,
  toStartedCall,
} from './parts';
import { joinContent, type ResponsesAnnotation, type ResponsesItem } from './wire';

/* A text's part id is its `output_index`, because some gateways change `item_id` between events. */

export const SUMMARY_SEPARATOR = '\n\n';

export function updateNative(draft: Draft, fields: MessageNative): void {
  draft.updateMessage({ native: { ...draft.reply?.native, ...fields } });
}

export function addSource(annotation: ResponsesAnnotation, draft: Draft): void {
  const source = toSourcePart(annotation);
  if (source) draft.addPart(source);
}

export function startItem(item: ResponsesItem, partId: string, draft: Draft): void {
  if (item.type === 'message') draft.addPart({ ...createText(partId, ''), streaming: true });
  else if (isCallItem(item) && !getApprovedCallId(item, draft)) {
    draft.addPart(toStartedCall(item, partId));
  }
}

export function finishItem(item: ResponsesItem, partId: string, draft: Draft): void {
  if (item.type === 'message') return finishText(item, partId, draft);
  if (isCallItem(item)) return finishCall(item, partId, draft);
  if (item.type === 'reasoning') finishReasoning(item, partId, draft);
  const { pendingItems = [] } = getMessageNative(draft.reply);
  updateNative(draft, { pendingItems: [...pendingItems, item] });
}

function createText(id: string, text: string): TextPart {
  return { type: 'text', id, text, continuesText: false };
}

function finishText(item: ResponsesItem, partId: string, draft: Draft): void {
  const text = getFinalText(joinContent(item.content), draft.part('text', partId));
  draft.addPart({ ...createText(partId, text), native: takePendingItems(item, draft) });
  for (const { annotations } of typeof item.content === 'object' ? (item.content ?? []) : []) {
    for (const annotation of annotations ?? []) addSource(annotation, draft);
  }
}

function finishReasoning(item: ResponsesItem, id: string, draft: Draft): void {
  const itemText = joinContent(item.summary, SUMMARY_SEPARATOR) || joinContent(item.content);
  const text = getFinalText(itemText, draft.part('reasoning', id));
  if (text) draft.addPart({ type: 'reasoning', id, text });
}

/** The item supplies any deltas that were missed, but a cancelled one can have less text. */
function getFinalText(itemText: string, streamedPart: TextPart | undefined): string {
  return streamedPart?.text.startsWith(itemText) ? streamedPart.text : itemText;
}

function finishCall(item: ResponsesItem, partId: string, draft: Draft): void {
  const approvedCallId = getApprovedCallId(item, draft);
  if (approvedCallId) {
    const native = { ...draft.tool(approvedCallId)?.native, resultItem: item };
    return draft.updateTool(approvedCallId, { ...toCallResult(item), native });
  }
  const call = toStartedCall(item, partId);
  draft.addPart({
    ...call,
    ...toCallInput(item),
    ...(call.status === 'running' && toCallResult(item)),
    native: { ...call.native, ...takePendingItems(item, draft) },
  });
  const image = toImagePart(item);
  if (image) draft.appendPart(image);
}

/** An approved MCP call continues the part of its approval request. */
function getApprovedCallId(
  { approval_request_id: id }: ResponsesItem,
  draft: Draft,
): string | undefined {
  return id ? draft.tool(id)?.id : undefined;
}

function takePendingItems(item: ResponsesItem, draft: Draft): PartNative {
  const { pendingItems = [] } = getMessageNative(draft.reply);
  if (!pendingItems.length) return { item };
  updateNative(draft, { pendingItems: [] });
  return { item, precedingItems: pendingItems };
}
