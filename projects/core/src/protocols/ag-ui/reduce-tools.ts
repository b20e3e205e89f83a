import { parseToolInput, type Draft, type ToolPart } from 'turnstream';
import { omit } from 'turnstream/internal';
import { withResult } from './from-wire';
import { withAnnotations, mergeAnnotations } from './native';
import { preserveEdit } from './requests';
import type { AgUiWireEvent } from './wire';

export function startCall(event: AgUiWireEvent<'TOOL_CALL_START'>, draft: Draft): void {
  const { toolCallId: id, toolCallName: name, parentMessageId, subagentRunId, metadata } = event;
  const existingCall = draft.part('tool', id);
  // Some servers restart the same call after an interrupt. Others reuse an id for a new call.
  if (existingCall?.name === name && !isCallFinished(existingCall)) {
    return draft.updateTool(id, { inputText: '' });
  }
  // If `parent.id` were a user message's id, the call would overwrite that message on the server.
  const role = draft.message(parentMessageId ?? '')?.role ?? 'assistant';
  const parentId = parentMessageId && role === 'assistant' ? parentMessageId : id;
  const parent = { id: parentId, ...mergeAnnotations({ subagentRunId }) };
  const call: ToolPart = { type: 'tool', id, name, status: 'queued', native: { parent } };
  draft.appendPart(withAnnotations(call, { metadata }));
}

/** A call that was declined or failed on the client has an `errorCode`. */
function isCallFinished(call: ToolPart): boolean {
  return call.status === 'success' || call.status === 'error' || 'errorCode' in call;
}

export function appendArguments(event: AgUiWireEvent<'TOOL_CALL_ARGS'>, draft: Draft): void {
  const { toolCallId, delta, metadata } = event;
  draft.appendInput(toolCallId, delta);
  if (metadata) draft.updatePart('tool', toolCallId, (call) => withAnnotations(call, { metadata }));
}

/**
 * Marks the call as `running`, because the server may execute it at any time until the run ends.
 */
export function endCall(
  { toolCallId, metadata }: Pick<AgUiWireEvent<'TOOL_CALL_END'>, 'toolCallId' | 'metadata'>,
  draft: Draft,
): void {
  draft.updatePart('tool', toolCallId, (call) => {
    const status = call.status === 'queued' ? 'running' : call.status;
    // A call that is restarted without arguments keeps its previous input.
    const shouldKeepInput = !call.inputText && call.input !== undefined;
    const parsed = shouldKeepInput
      ? call
      : preserveEdit({ ...omit(call, 'input'), ...parseToolInput(call.inputText) }, call);
    return withAnnotations({ ...parsed, status }, { metadata });
  });
}

export function setResult(event: AgUiWireEvent<'TOOL_CALL_RESULT'>, draft: Draft): void {
  const { toolCallId, messageId, content, metadata, subagentRunId } = event;
  if (draft.tool(toolCallId)?.status === 'queued') endCall({ toolCallId }, draft);
  const id = messageId || `${toolCallId}-result`;
  draft.updatePart('tool', toolCallId, (call) =>
    withResult(call, { id, toolCallId, content, metadata, subagentRunId }),
  );
}
