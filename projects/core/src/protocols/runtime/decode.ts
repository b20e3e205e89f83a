import {
  arrayOf,
  eventReader,
  isNumber,
  isObject,
  isString,
  objectOf,
  oneOf,
  optional,
  parseJson,
  shapeReader,
  type Check,
  type Decode,
  type Frame,
  type Shape,
} from 'turnstream';
import { readEventFrame } from 'turnstream/internal';
import type { RuntimeEvent, ServerEvent } from './events';
import type {
  ConversationPage,
  RuntimeConversation,
  RuntimeHistory,
  RuntimePolicy,
  UploadedFile,
} from './wire';

const isRef: Check = (value) => isString(value) && value !== '';
const isOptionalString = optional(isString);
const isOptionalNumber = optional(isNumber);
const isOptionalBoolean = optional(oneOf(true, false));
const isOptionalTimestamp = optional((value) => isString(value) || isNumber(value));
const createListCheck = (shape: Shape): Check => optional(arrayOf(objectOf(shape)));

const FILE_SHAPE = {
  fileRef: isOptionalString,
  name: isOptionalString,
  mediaType: isOptionalString,
  size: isOptionalNumber,
  url: isOptionalString,
};
const ARTIFACT_SHAPE = {
  artifactRef: isOptionalString,
  title: isOptionalString,
  mediaType: isOptionalString,
  url: isOptionalString,
};
const CALL_SHAPE = { toolCallRef: isOptionalString, name: isOptionalString };
const PROMPT_SHAPE = { title: isOptionalString, description: isOptionalString };
const FAILURE_SHAPE = {
  code: isOptionalString,
  message: isOptionalString,
  retryable: isOptionalBoolean,
};
const CONVERSATION_SHAPE = {
  conversationRef: isRef,
  title: isOptionalString,
  createdAt: isOptionalTimestamp,
  updatedAt: isOptionalTimestamp,
};
const CONTENT_SHAPE = {
  content: isOptionalString,
  usage: optional(
    objectOf({
      inputTokens: isOptionalNumber,
      outputTokens: isOptionalNumber,
      totalTokens: isOptionalNumber,
    }),
  ),
  references: createListCheck({ url: isOptionalString, title: isOptionalString }),
  files: createListCheck(FILE_SHAPE),
  artifacts: createListCheck(ARTIFACT_SHAPE),
  outputModules: createListCheck({ moduleRef: isOptionalString, type: isOptionalString }),
};
const FIELD_SHAPE = {
  name: isRef,
  label: isOptionalString,
  type: isOptionalString,
  required: isOptionalBoolean,
  options: optional(Array.isArray),
};

export const readEvent = eventReader<ServerEvent>({
  'message:start': { messageRef: isRef, role: isOptionalString },
  'message:delta': { delta: isString },
  'message:complete': CONTENT_SHAPE,
  'tool:start': { ...CALL_SHAPE, name: isString, displayName: isOptionalString },
  'tool:result': { ...CALL_SHAPE, references: CONTENT_SHAPE.references },
  'tool:error': { ...CALL_SHAPE, ...FAILURE_SHAPE },
  'interaction:requested': {
    interaction: objectOf({
      interactionRef: isRef,
      ...PROMPT_SHAPE,
      fields: createListCheck(FIELD_SHAPE),
    }),
  },
  'interaction:resolved': { interactionRef: isRef },
  'approval:requested': { approvalRef: isRef, ...PROMPT_SHAPE, toolCallRef: isOptionalString },
  'approval:resolved': { approvalRef: isRef },
  'artifact:created': { artifact: objectOf(ARTIFACT_SHAPE) },
  'runtime:status': {},
  error: FAILURE_SHAPE,
});

export const readPolicy = shapeReader<RuntimePolicy>('policy', {
  capabilities: optional(
    objectOf({
      interactions: isOptionalBoolean,
      approvals: isOptionalBoolean,
      files: isOptionalBoolean,
      downloads: isOptionalBoolean,
    }),
  ),
  limits: optional(
    objectOf({ fileTypes: optional(arrayOf(isString)), maxFileBytes: isOptionalNumber }),
  ),
});

export const readConversation = shapeReader<RuntimeConversation>(
  'conversation',
  CONVERSATION_SHAPE,
);

export const readPage = shapeReader<ConversationPage>('conversation list', {
  conversations: arrayOf(objectOf(CONVERSATION_SHAPE)),
  nextCursor: isOptionalString,
});

export const readHistory = shapeReader<RuntimeHistory>('history', {
  messages: arrayOf(
    objectOf({
      messageRef: isRef,
      role: isString,
      idempotencyKey: isOptionalString,
      error: optional(objectOf(FAILURE_SHAPE)),
      toolCalls: createListCheck({
        toolCallRef: isRef,
        name: isString,
        displayName: isOptionalString,
        status: isOptionalString,
        error: optional(objectOf(FAILURE_SHAPE)),
        contentOffset: isOptionalNumber,
      }),
      ...CONTENT_SHAPE,
    }),
  ),
  outputModules: CONTENT_SHAPE.outputModules,
});

export const readUpload = shapeReader<UploadedFile>('upload', { ...FILE_SHAPE, fileRef: isRef });

/** Maps a server frame to an event, an array of events, or `undefined` to skip the frame. */
export type MapFrame = (frame: Frame) => unknown;

export function createDecoder(mapFrame: MapFrame | undefined): Decode<RuntimeEvent> {
  if (!mapFrame) return (frame, emit) => emit(readEventFrame(frame, readEvent, addEventType));
  return (frame, emit) => {
    for (const raw of [mapFrame(frame) ?? []].flat()) emit(readEvent(raw));
  };
}

/** Parses a frame's JSON. If it has no `type`, the SSE `event:` name is used. */
export function parseFrame({ data, event }: Frame): unknown {
  return addEventType(parseJson(data), event);
}

function addEventType(raw: unknown, event: string | undefined): unknown {
  return event && isObject(raw) && raw['type'] == null ? { ...raw, type: event } : raw;
}
