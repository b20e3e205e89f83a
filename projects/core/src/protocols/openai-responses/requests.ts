import { getToolCalls, isString, type Draft, type Message, type ToolPart } from 'turnstream';
import { compact } from 'turnstream/internal';
import type { ResponsesEvent } from './events';
import { getPartNative } from './native';

export function requestApproval(call: ToolPart, draft: Draft): void {
  const { id, name: toolName, input } = call;
  const label = getPartNative(call).item?.['server_label'];
  const description = isString(label) ? `MCP server: ${label}` : undefined;
  draft.updateTool(id, { status: 'awaiting-confirmation' });
  draft.openRequest({
    kind: 'approval',
    id,
    ...compact({ toolCallId: id, toolName, input, description }),
  });
}

/** Creates the events that reopen the pending approvals of the last message. */
export function createPendingApprovalEvents(messages: readonly Message[]): ResponsesEvent[] {
  return getToolCalls(messages.slice(-1))
    .filter(hasPendingApproval)
    .map((call) => ({ type: 'approval-restored', call }));
}

function hasPendingApproval(call: ToolPart): boolean {
  if (call.approval || call.error) return false;
  const isUndecided = call.status === 'unknown' || call.status === 'awaiting-confirmation';
  return isUndecided && getPartNative(call).item?.type === 'mcp_approval_request';
}
