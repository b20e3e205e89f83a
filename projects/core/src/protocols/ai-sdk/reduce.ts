import { StreamError, isObject, type Draft, type TextPart } from 'turnstream';
import { mergeJson, omit, toServerError } from 'turnstream/internal';
import { denyCall, recordApproval, requestApproval } from './requests';
import { addHiddenPart } from './reduce-reply';
import type { AiSdkEvent } from './events';
import type { AiSdkExtra } from './extra';
import { getHiddenParts, withNative } from './native';
import { reopenReply, endReply, recordFinishReason, restartReply, startReply } from './reduce-run';
import { failIgnoredEdits, finishStep, resetStep } from './reduce-steps';
import { upsertCall, setOutput } from './reduce-tools';
import { toContinuationField, toDataPart, toFilePart, toSourcePart } from './parts';
import type { Chunk, DataChunk } from './wire';

type TextChunk = Omit<Chunk<'text-end'>, 'type'>;

export function reduce(event: AiSdkEvent, draft: Draft<AiSdkExtra>): void {
  switch (event.type) {
    case 'text-delta':
      return appendText('text', event, event.delta, draft);
    case 'reasoning-delta':
      return appendText('reasoning', event, event.delta, draft);
    case 'text-start':
      return startText(event, draft);
    case 'reasoning-start':
      return appendText('reasoning', event, '', draft);
    case 'text-end':
      return endText('text', event, draft);
    case 'reasoning-end':
      return endText('reasoning', event, draft);
    case 'tool-input-delta':
      return draft.appendInput(event.toolCallId, event.inputTextDelta);
    case 'tool-input-start':
    case 'tool-input-available':
    case 'tool-input-error':
      return upsertCall(event, draft);
    case 'tool-output-available':
    case 'tool-output-error':
      return setOutput(event, draft);
    case 'tool-output-denied':
      return denyCall(event.toolCallId, draft);
    case 'tool-approval-request':
      return requestApproval(event, draft);
    case 'tool-approval-response':
      return recordApproval(event, draft);
    case 'source-url':
    case 'source-document':
      return draft.appendPart(toSourcePart(event));
    case 'file':
    case 'reasoning-file':
      return draft.appendPart(toFilePart(event));
    case 'start-step':
      failIgnoredEdits(draft);
      return addHiddenPart(draft, { type: 'step-start' });
    case 'finish-step':
      return finishStep(event, draft);
    case 'reset-step':
      return resetStep(draft);
    case 'custom':
    case 'steering-message':
      return addHiddenPart(draft, event);
    case 'start':
      startReply(event.messageId, draft);
      draft.setExtra({ finishReason: null });
      return addMetadata(event, draft);
    case 'finish':
      recordFinishReason(event.finishReason, draft);
      return addMetadata(event, draft);
    case 'message-metadata':
      return addMetadata(event, draft);
    case 'restarted':
      return restartReply(event.messageId, draft);
    case 'continued':
      return void reopenReply(event.messageId, draft);
    case 'done':
      return endReply(draft);
    case 'error':
      return draft.settle({
        status: 'failed',
        error: toServerError(event.errorText ?? omit(event, 'type')),
      });
    case 'abort':
      return draft.settle({
        status: 'stopped',
        error: new StreamError('aborted', event.reason || 'The server stopped the reply.'),
      });
    case 'unknown':
      return;
    default:
      return upsertData(event, draft);
  }
}

function startText(chunk: TextChunk, draft: Draft): void {
  const { reply } = draft;
  const field = toContinuationField(
    reply?.parts ?? [],
    getHiddenParts(reply),
    chunk.providerMetadata,
  );
  appendText('text', chunk, '', draft);
  draft.updatePart('text', chunk.id, (part) => ({ ...part, ...field }));
}

function appendText(type: TextPart['type'], chunk: TextChunk, delta: string, draft: Draft): void {
  const { id, providerMetadata } = chunk;
  draft.append(type, delta, undefined, id);
  const part = providerMetadata && draft.part(type, id);
  if (part) draft.addPart(withNative(part, { providerMetadata }));
}

function endText(type: TextPart['type'], chunk: TextChunk, draft: Draft): void {
  const { id, providerMetadata, citations } = chunk;
  const part = draft.part(type, id);
  if (!part) return;
  // A later request may refer to the provider's item only if the part is finished.
  const state = (providerMetadata ?? part.native) && 'done';
  draft.addPart(withNative(omit(part, 'streaming'), { providerMetadata, citations, state }));
}

function upsertData(chunk: DataChunk, draft: Draft): void {
  if (chunk.transient) return;
  const part = toDataPart(chunk);
  const { id, name } = part;
  const partWithSameId = id === undefined ? undefined : draft.part('data', id);
  if (partWithSameId?.name === name) return draft.addPart(part);
  // Data parts with different names can share an id.
  const parts = (partWithSameId && draft.reply?.parts) ?? [];
  const index = parts.findLastIndex(
    (candidate) => candidate.type === 'data' && candidate.name === name && candidate.id === id,
  );
  if (index < 0) draft.appendPart(part);
  else draft.updateMessage({ parts: parts.with(index, part) });
}

function addMetadata({ messageMetadata }: { messageMetadata?: unknown }, draft: Draft): void {
  if (!isObject(messageMetadata)) return;
  draft.updateMessage({ metadata: mergeJson(draft.reply?.metadata, messageMetadata) });
}
