import type { Draft } from 'turnstream';
import { editHiddenParts, truncateReply } from './reduce-reply';
import { getCallNative, getHiddenParts, type HiddenPart } from './native';
import type { Chunk } from './wire';

const isStepStart = ({ part }: HiddenPart): boolean => part.type === 'step-start';

/** Discards the output of the current step, because the server retries that step. */
export function resetStep(draft: Draft): void {
  const hiddenParts = getHiddenParts(draft.reply);
  const stepIndex = hiddenParts.findLastIndex(isStepStart);
  truncateReply(draft, hiddenParts[stepIndex]?.at ?? 0, hiddenParts.slice(0, stepIndex + 1));
  for (const request of draft.requests) {
    if (request.kind === 'approval' && !draft.tool(request.toolCallId ?? '')) {
      draft.closeRequest(request.id);
    }
  }
}

/**
 * Records the tools still running after a step. The server needs them to replay results in order.
 */
export function finishStep(chunk: Chunk<'finish-step'>, draft: Draft): void {
  for (const id of chunk.lateToolCallIds ?? []) {
    appendToStepList(draft, Infinity, 'lateToolCallIds', id);
  }
  for (const result of chunk.runningToolResults ?? []) {
    const id = result.toolCallId;
    // In merged streams, the call can belong to a step other than the last.
    const index = draft.reply?.parts.findLastIndex((part) => part.id === id) ?? -1;
    appendToStepList(draft, index, 'runningToolResults', result);
    if (draft.tool(id)?.status === 'running') draft.updateTool(id, { status: 'unknown' });
  }
}

/** Appends `item` to the list `listName` of the step that contains the part at `index`. */
function appendToStepList(draft: Draft, index: number, listName: string, item: unknown): void {
  const hiddenParts = getHiddenParts(draft.reply);
  const stepIndex = hiddenParts.findLastIndex(
    (hiddenPart) => isStepStart(hiddenPart) && hiddenPart.at <= index,
  );
  const step = hiddenParts[stepIndex];
  if (!step) return;
  const part = { ...step.part, [listName]: [step.part[listName] ?? [], item].flat() };
  editHiddenParts(draft)[stepIndex] = { ...step, part };
}

/** A route runs approved calls before its next step, so it has ignored an edit that has no result. */
export function failIgnoredEdits(draft: Draft): void {
  // An approval ends its run, so only the last step can have one.
  const start = getHiddenParts(draft.reply).findLast(isStepStart)?.at;
  for (const call of draft.reply?.parts.slice(start) ?? []) {
    if (call.type === 'tool' && call.status === 'running' && getCallNative(call).state) {
      draft.updateTool(call.id, {
        status: 'error',
        error: 'The route did not run the edited call.',
      });
    }
  }
}
