import {
  arrayOf,
  eventReader,
  isNumber,
  isObject,
  isString,
  objectOf,
  oneOf,
  optional,
  shapeReader,
  variantOf,
  type Check,
} from 'turnstream';
import type { Admission, Checkpoint, Chunk, HistoryPage, LogEntry, Snapshot } from './wire';

const isPart = variantOf('type', {
  text: { text: isString },
  reasoning: { text: isString },
  'dynamic-tool': { toolName: isString, toolCallId: isString },
  file: { mediaType: isString },
});
const isMessage = objectOf({ id: isString, role: isString, parts: arrayOf(isPart) });
const isPosition: Check = (value) =>
  isObject(value) && isNumber(value['batch']) && isNumber(value['index']);

const SETTLEMENT_SHAPE = { submissionId: isString, outcome: isString };
const PAGE_SHAPE = {
  conversationId: isString,
  messages: arrayOf(isMessage),
  before: optional(isString),
};
const SNAPSHOT_SHAPE = {
  ...PAGE_SHAPE,
  offset: isString,
  settlements: arrayOf(objectOf(SETTLEMENT_SHAPE)),
};

const readKnownEntry = eventReader<Chunk | Checkpoint>({
  'stream-checkpoint': { incarnation: isString },
  'conversation-reset': { position: isPosition, snapshot: objectOf(SNAPSHOT_SHAPE) },
  'message-appended': { position: isPosition, message: isMessage },
  'message-started': { position: isPosition, messageId: isString },
  'message-delta': {
    position: isPosition,
    messageId: isString,
    kind: oneOf('text', 'reasoning'),
    delta: isString,
  },
  'tool-input': {
    position: isPosition,
    messageId: isString,
    toolCallId: isString,
    toolName: isString,
  },
  'tool-output': { position: isPosition, toolCallId: isString },
  'tool-output-error': { position: isPosition, toolCallId: isString, errorText: isString },
  'data-part': { position: isPosition, messageId: isString, name: isString },
  'message-metadata': { position: isPosition, messageId: isString, metadata: isObject },
  'message-completed': { position: isPosition, messageId: isString },
  'submission-settled': { position: isPosition, ...SETTLEMENT_SHAPE },
});

/** A Durable Streams log may contain any JSON, so an entry without `type` is not an error. */
export function readEntry(raw: unknown): LogEntry {
  return isObject(raw) && isString(raw['type']) ? readKnownEntry(raw) : { type: 'unknown', raw };
}

/** Returns the position of a chunk, including a chunk of unknown type. */
export function getPosition(entry: LogEntry): Chunk['position'] | undefined {
  if (entry.type !== 'unknown') return (entry as Partial<Chunk>).position;
  const value = isObject(entry.raw) ? entry.raw['position'] : undefined;
  return isPosition(value) ? (value as Chunk['position']) : undefined;
}

export interface ControlFrame {
  readonly streamNextOffset: string;
  readonly streamCursor?: string | null;
  readonly streamClosed?: boolean;
  readonly upToDate?: boolean;
}

export const readControl = shapeReader<ControlFrame>('control event', {
  streamNextOffset: isString,
});
export const readPage = shapeReader<HistoryPage>('history', PAGE_SHAPE);
export const readSnapshot = shapeReader<Snapshot>('history', SNAPSHOT_SHAPE);
export const readAdmission = shapeReader<Omit<Admission, 'id'>>('send response', {
  submissionId: isString,
  offset: isString,
});
