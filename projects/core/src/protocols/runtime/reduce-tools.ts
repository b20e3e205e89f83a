import { getToolCalls, type Draft, type EventOfType, type ToolPart } from 'turnstream';
import { compact, createId } from 'turnstream/internal';
import type { ToolCallSelector, ServerEvent } from './events';

type ToolResult = Pick<ToolPart, 'status' | 'output' | 'error'>;

export function startCall(event: EventOfType<ServerEvent, 'tool:start'>, draft: Draft): void {
  const { toolCallRef, name, displayName: title, inputPreview: input } = event;
  draft.addPart({
    type: 'tool',
    id: toolCallRef ?? createId(),
    name,
    status: 'running',
    ...compact({ title, input, native: toolCallRef == null ? null : { toolCallRef } }),
  });
}

/** Sets a call's result. If its `tool:start` never arrived, the call is added. */
export function endCall(selector: ToolCallSelector, result: ToolResult, draft: Draft): void {
  const { toolCallRef, name } = selector;
  const replyCall = toolCallRef ? draft.part('tool', toolCallRef) : undefined;
  const call = replyCall ?? findCall(selector, getTurnToolCalls(draft));
  if (call) return draft.updateTool(call.id, result);
  draft.addPart({ type: 'tool', id: toolCallRef ?? createId(), name: name ?? 'tool', ...result });
}

/** Returns only the streaming turn's calls, because an earlier turn may have used the same refs. */
export function getTurnToolCalls({ messages }: Draft): ToolPart[] {
  return getToolCalls(messages.filter(({ status }) => status === 'streaming'));
}

function findCall(
  { toolCallRef, name }: ToolCallSelector,
  calls: ToolPart[],
): ToolPart | undefined {
  // A result with a `toolCallRef` never matches a call with a different ref.
  const candidates = calls.filter(
    ({ status, native }) => status === 'running' && (toolCallRef == null || !native),
  );
  return (
    calls.findLast(({ id }) => id === toolCallRef) ??
    candidates.find((call) => call.name === name) ??
    candidates[0]
  );
}
