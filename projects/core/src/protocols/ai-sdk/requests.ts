import { getToolCalls, type Draft, type Message, type Part } from 'turnstream';
import { compact } from 'turnstream/internal';
import { getEditId } from './edited-call';
import { getCallNative } from './native';
import { updateCall } from './reduce-tools';
import type { Chunk } from './wire';

export const DENIED_CALL = { status: 'cancelled', error: 'The call was denied.' } as const;

export function denyCall(callId: string, draft: Draft): void {
  const call = draft.tool(callId);
  // The route only acknowledges the user's denial, which for an edited call is of its original.
  const patch = call && (call.status === 'cancelled' || getEditId(call)) ? {} : DENIED_CALL;
  updateCall(draft, callId, patch, { state: 'output-denied' });
}

export function requestApproval(chunk: Chunk<'tool-approval-request'>, draft: Draft): void {
  const { approvalId: id, toolCallId, reason, isAutomatic, signature, inputSchemaInput } = chunk;
  const call = draft.tool(toolCallId);
  if (!call) return;
  const previousApproval = getCallNative(call).approval;
  const approval = {
    // A repeated request for the same approval keeps its signature.
    ...(previousApproval?.id === id && previousApproval),
    ...compact({ id, isAutomatic, signature, descriptor: chunk.approvalDescriptor }),
    ...compact({ requestReason: reason }),
    ...('inputSchemaInput' in chunk && { inputSchemaInput }),
  };
  // The server resolves an automatic approval itself, and reports the decision in its next chunk.
  updateCall(draft, toolCallId, isAutomatic ? {} : { status: 'awaiting-confirmation' }, {
    approval,
  });
  if (isAutomatic) return;
  const { name: toolName, title, input } = call;
  // The route runs the arguments in the history, unless it has signed or transformed them, or the
  // provider holds the call.
  const isFixed =
    'signature' in approval ||
    'inputSchemaInput' in approval ||
    getCallNative(call).providerExecuted;
  draft.openRequest({
    kind: 'approval',
    ...compact({ id, toolCallId, toolName, title, input, description: reason }),
    ...(!isFixed && { editable: true }),
  });
}

export function recordApproval(chunk: Chunk<'tool-approval-response'>, draft: Draft): void {
  const { approvalId: id, approved, reason, providerExecuted, providerMetadata } = chunk;
  const call = getToolCalls(draft.messages).findLast(
    (candidate) => getCallNative(candidate).approval?.id === id,
  );
  if (!call) return;
  draft.closeRequest(id);
  const approval = compact({ id, approved, reason });
  updateCall(
    draft,
    call.id,
    { approval, ...(approved ? { status: 'running' } : DENIED_CALL) },
    {
      providerExecuted,
      callProviderMetadata: providerMetadata,
      approval: { ...getCallNative(call).approval, ...approval },
    },
  );
}

/** Whether `part` is a call from a stored history that still awaits the user's approval. */
export function hasPendingApproval(part: Part): boolean {
  if (part.type !== 'tool' || part.approval || part.error) return false;
  if (part.status !== 'unknown' && part.status !== 'awaiting-confirmation') return false;
  const { approval } = getCallNative(part);
  return !!approval && !approval['isAutomatic'];
}

/** Creates the chunks that reopen the pending approvals of the last message. */
export function createPendingApprovalChunks(
  messages: readonly Message[],
): Chunk<'tool-approval-request'>[] {
  return getToolCalls(messages.slice(-1))
    .filter(hasPendingApproval)
    .map((call) => {
      const { id = '', requestReason: reason } = getCallNative(call).approval ?? {};
      return compact({
        type: 'tool-approval-request',
        toolCallId: call.id,
        approvalId: id,
        reason,
      });
    });
}
