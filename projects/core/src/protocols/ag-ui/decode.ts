import {
  arrayOf,
  eventReader,
  isObject,
  isString,
  objectOf,
  oneOf,
  optional,
  variantOf,
  type Check,
} from 'turnstream';
import type { AgUiWireEvent } from './wire';

const isOptionalString = optional(isString);
const isPresent: Check = (value) => value !== undefined;
const idFields = { id: isString };
const messageFields = { messageId: isString };
const callFields = { toolCallId: isString };
const contentFields = { ...messageFields, delta: isString };
const chunkFields = { messageId: isOptionalString, delta: isOptionalString };
const subagentFields = { subagentRunId: isString };
const isOptionalUsage = optional(arrayOf(isObject));

const mediaFields = { source: objectOf({ value: isString, mimeType: isOptionalString }) };
const isContentList = arrayOf(
  variantOf('type', {
    text: { text: isString },
    image: mediaFields,
    audio: mediaFields,
    video: mediaFields,
    document: mediaFields,
  }),
);
const isContent: Check = (value) => isString(value) || isContentList(value);
const isCall = objectOf({
  ...idFields,
  function: objectOf({ name: isString, arguments: isString }),
});
const textMessageFields = { ...idFields, content: isString };

const isMessage = variantOf('role', {
  system: textMessageFields,
  developer: textMessageFields,
  reasoning: textMessageFields,
  user: { ...idFields, content: isContent },
  assistant: { ...idFields, content: isOptionalString, toolCalls: optional(arrayOf(isCall)) },
  tool: { ...idFields, ...callFields, content: isContent, error: isOptionalString },
  activity: { ...idFields, activityType: isString, content: isPresent },
});

const isOutcome = variantOf('type', {
  success: { pendingToolCallIds: optional(arrayOf(isString)) },
  interrupt: {
    interrupts: arrayOf(
      objectOf({ ...idFields, message: isOptionalString, toolCallId: isOptionalString }),
    ),
  },
});

export const readEvent = eventReader<AgUiWireEvent>({
  RUN_STARTED: {},
  RUN_FINISHED: { outcome: optional(isOutcome), usage: isOptionalUsage },
  // `message` is not validated, because the run has failed even if it is missing.
  RUN_ERROR: { usage: isOptionalUsage },
  STEP_STARTED: { stepName: isString },
  STEP_FINISHED: { stepName: isString },
  TEXT_MESSAGE_START: messageFields,
  TEXT_MESSAGE_CONTENT: contentFields,
  TEXT_MESSAGE_END: messageFields,
  TEXT_MESSAGE_CHUNK: chunkFields,
  TOOL_CALL_START: { ...callFields, toolCallName: isString, parentMessageId: isOptionalString },
  TOOL_CALL_ARGS: { ...callFields, delta: isString },
  TOOL_CALL_END: callFields,
  TOOL_CALL_CHUNK: {
    toolCallId: isOptionalString,
    toolCallName: isOptionalString,
    parentMessageId: isOptionalString,
    delta: isOptionalString,
  },
  TOOL_CALL_RESULT: { ...callFields, messageId: isOptionalString, content: isContent },
  REASONING_START: {},
  REASONING_END: {},
  REASONING_MESSAGE_START: messageFields,
  REASONING_MESSAGE_CONTENT: contentFields,
  REASONING_MESSAGE_END: messageFields,
  REASONING_MESSAGE_CHUNK: chunkFields,
  REASONING_ENCRYPTED_VALUE: {
    subtype: oneOf('message', 'tool-call'),
    entityId: isString,
    encryptedValue: isString,
  },
  STATE_SNAPSHOT: { snapshot: isPresent },
  STATE_DELTA: { delta: Array.isArray },
  MESSAGES_SNAPSHOT: { messages: arrayOf(isMessage) },
  ACTIVITY_SNAPSHOT: { ...messageFields, activityType: isString, content: isPresent },
  ACTIVITY_DELTA: { ...messageFields, patch: Array.isArray },
  SUBAGENT_STARTED: { ...subagentFields, name: isString },
  SUBAGENT_FINISHED: subagentFields,
  SUBAGENT_ERROR: { ...subagentFields, message: isOptionalString },
  CUSTOM: { name: isString },
  RAW: {},
});
