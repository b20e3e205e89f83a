import {
  StreamError,
  agentError,
  sumUsage,
  toUsage,
  getToolCalls,
  type Draft,
  type ToolPart,
  type Usage,
} from 'turnstream';
import { compact, getServerMessage, toCreatedAtField } from 'turnstream/internal';
import type { AgUiExtra, Subagent } from './extra';
import { toRequest } from './requests';
import { endCall } from './reduce-tools';
import { compactStateChanges } from './state-changes';
import type { AgUiWireEvent, Interrupt } from './wire';

type RunDraft = Draft<AgUiExtra>;

export function startRun(
  { timestamp, followsError }: AgUiWireEvent<'RUN_STARTED'>,
  draft: RunDraft,
): void {
  if (followsError) {
    // The last run of a response decides the outcome.
    draft.set({ error: null });
    const failedReply = draft.messages.findLast(({ undelivered }) => !undelivered);
    if (failedReply?.role === 'assistant' && !failedReply.parts.length) {
      draft.addMessage({ ...failedReply, status: 'streaming' });
    }
  }
  // No event marks a stop or a disconnect, so the previous reply may still have a copy of the state.
  const previousReply = draft.messages.findLast(
    ({ role, status }) => role === 'assistant' && status !== 'streaming',
  );
  if (previousReply) compactStateChanges(draft, previousReply);
  // A turn's `state` option has already started the reply.
  if (!draft.reply?.parts.length) draft.updateMessage(toCreatedAtField(timestamp));
  draft.setExtra({ steps: [], subagents: [], result: null });
}

/**
 * Called on output, which acknowledges the answers. A run that fails earlier may have lost them.
 */
export function clearInterrupts(draft: RunDraft): void {
  for (const { id, toolCallId = '' } of draft.extra.interrupts) {
    draft.closeRequest(id);
    if (draft.tool(toolCallId)?.status !== 'awaiting-confirmation') continue;
    draft.updateTool(toolCallId, { status: 'running' });
  }
  if (draft.extra.interrupts.length) draft.setExtra({ interrupts: [] });
}

export function finishRun(event: AgUiWireEvent<'RUN_FINISHED'>, draft: RunDraft): void {
  const { outcome, frontendTools = [], result = null } = event;
  clearInterrupts(draft);
  addUsage(event.usage, draft);
  compactStateChanges(draft);
  draft.setExtra({ steps: [], result });
  if (outcome?.type === 'cancelled') {
    const error = new StreamError('aborted', 'The server cancelled the run.');
    return draft.settle({ status: 'stopped', error });
  }
  const pendingCallIds = outcome?.type === 'success' ? outcome.pendingToolCallIds : undefined;
  // Many servers omit server-side tool results, so a missing result does not imply a client call.
  queueClientCalls(draft, ({ id, name }) =>
    pendingCallIds?.length ? pendingCallIds.includes(id) : frontendTools.includes(name),
  );
  if (outcome?.type === 'interrupt') openInterrupts(outcome.interrupts, draft);
  draft.settle({ status: 'complete' });
}

/** Finalizes the input of calls without a result, and queues the client-side ones. */
function queueClientCalls(draft: Draft, isClientCall: (call: ToolPart) => boolean): void {
  for (const call of getToolCalls(draft.reply ? [draft.reply] : [])) {
    if (call.status !== 'queued' && call.status !== 'running') continue;
    endCall({ toolCallId: call.id }, draft);
    if (isClientCall(call)) draft.updateTool(call.id, { status: 'queued' });
  }
}

function openInterrupts(interrupts: readonly Interrupt[], draft: RunDraft): void {
  draft.setExtra({ interrupts });
  for (const interrupt of interrupts) {
    const call = draft.tool(interrupt.toolCallId ?? '');
    if (call) {
      const native = { ...call.native, interrupt };
      draft.updateTool(call.id, { status: 'awaiting-confirmation', native });
    }
    draft.openRequest(toRequest(interrupt, call));
  }
}

export function failRun(event: AgUiWireEvent<'RUN_ERROR'>, draft: RunDraft): void {
  const { message, code } = event;
  addUsage(event.usage, draft);
  compactStateChanges(draft);
  draft.setExtra({ steps: [] });
  draft.settle({
    status: 'failed',
    error: agentError(message || getServerMessage(event), { code }),
  });
}

/** Parallel steps can share a name, so this ends only one of them. */
export function finishStep({ stepName }: AgUiWireEvent<'STEP_FINISHED'>, draft: RunDraft): void {
  const steps = draft.peekExtra('steps');
  const index = steps.lastIndexOf(stepName);
  if (index >= 0) draft.setExtra({ steps: steps.toSpliced(index, 1) });
}

export function trackSubagent(
  event: AgUiWireEvent<`SUBAGENT_${'STARTED' | 'FINISHED' | 'ERROR'}`>,
  draft: RunDraft,
): void {
  const { subagents } = draft.extra;
  const id = event.subagentRunId;
  if (event.type === 'SUBAGENT_STARTED') {
    const otherSubagents = subagents.filter((subagent) => subagent.id !== id);
    return draft.setExtra({
      subagents: [...otherSubagents, { id, name: event.name, status: 'running' }],
    });
  }
  const outcome: Partial<Subagent> =
    event.type === 'SUBAGENT_ERROR'
      ? { status: 'failed', error: event.message }
      : {
          status: event.outcome?.type === 'suspended' ? 'suspended' : 'finished',
          result: event.result,
        };
  draft.setExtra({
    subagents: subagents.map((subagent) =>
      subagent.id === id ? { ...subagent, ...compact(outcome) } : subagent,
    ),
  });
}

/** Sums `entries`, which has one entry for each model that the run used. */
function addUsage(entries: readonly Usage[] | undefined, draft: Draft): void {
  const usage = sumUsage([draft.reply?.usage, ...(entries ?? []).map(toUsage)]);
  if (usage) draft.updateMessage({ usage });
}
