export type WireEvent = { readonly type: string; readonly [field: string]: unknown };

const RUN_IDS = { threadId: 't', runId: 'r' };
export const RUN_STARTED = { type: 'RUN_STARTED', ...RUN_IDS };
export const RUN_FINISHED = { type: 'RUN_FINISHED', ...RUN_IDS };
export const createTextEvents = (messageId: string, delta: string): WireEvent[] => [
  { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' },
  { type: 'TEXT_MESSAGE_CONTENT', messageId, delta },
  { type: 'TEXT_MESSAGE_END', messageId },
];
export const createToolCallEvents = (
  toolCallId: string,
  toolCallName: string,
  extraFields = {},
): WireEvent[] => [
  { type: 'TOOL_CALL_START', toolCallId, toolCallName, ...extraFields },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: '{"n": ' },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: '1}' },
  { type: 'TOOL_CALL_END', toolCallId },
];
export const createResultEvent = (toolCallId: string): WireEvent => ({
  type: 'TOOL_CALL_RESULT',
  messageId: `${toolCallId}-r`,
  toolCallId,
  content: 'ok',
});
