import { arrayOf, eventReader, isString, objectOf, oneOf, optional, type Frame } from 'turnstream';
import { readEventFrame } from 'turnstream/internal';
import type { AiSdkEvent } from './events';
import type { Chunk, DataChunk } from './wire';

export const DONE_EVENT: AiSdkEvent = { type: 'done' };

const isOptionalString = optional(isString);
const blockFields = { id: isString };
const deltaFields = { id: isString, delta: isString };
const callIdFields = { toolCallId: isString };
const callFields = { ...callIdFields, toolName: isString, title: isOptionalString };
const approvalFields = { approvalId: isString, reason: isOptionalString };
const fileFields = { url: isString, mediaType: isString, filename: isOptionalString };
const sourceFields = { sourceId: isString, url: isOptionalString, title: isOptionalString };

const readChunk = eventReader<Chunk>({
  start: { messageId: isOptionalString },
  finish: { finishReason: isOptionalString },
  'message-metadata': {},
  // `errorText` is not validated, because the run has failed even if it is missing.
  error: {},
  abort: { reason: isOptionalString },
  'start-step': {},
  'finish-step': {
    runningToolResults: optional(arrayOf(objectOf(callIdFields))),
    lateToolCallIds: optional(arrayOf(isString)),
  },
  'reset-step': {},
  'text-start': blockFields,
  'text-delta': deltaFields,
  'text-end': blockFields,
  'reasoning-start': blockFields,
  'reasoning-delta': deltaFields,
  'reasoning-end': blockFields,
  'tool-input-start': callFields,
  'tool-input-delta': { ...callIdFields, inputTextDelta: isString },
  'tool-input-available': callFields,
  'tool-input-error': { ...callFields, errorText: isString },
  'tool-approval-request': { ...callIdFields, ...approvalFields },
  'tool-approval-response': { ...approvalFields, approved: oneOf(true, false) },
  'tool-output-available': callIdFields,
  'tool-output-error': { ...callIdFields, errorText: isString },
  'tool-output-denied': callIdFields,
  'source-url': sourceFields,
  'source-document': sourceFields,
  file: fileFields,
  'reasoning-file': fileFields,
  custom: {},
  'steering-message': {},
});

export function decodeEvent(frame: Frame): AiSdkEvent {
  return frame.data === '[DONE]' ? DONE_EVENT : readEventFrame(frame, readEvent);
}

function readEvent(raw: unknown): AiSdkEvent {
  const chunk = readChunk(raw);
  const dataChunk = raw as DataChunk;
  return chunk.type === 'unknown' && dataChunk.type.startsWith('data-') ? dataChunk : chunk;
}

export function isLastEvent({ type }: AiSdkEvent): boolean {
  return type === 'done' || type === 'error' || type === 'abort';
}
