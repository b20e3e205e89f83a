import { concatMap, concatWith, defer, startWith, takeWhile, type Observable } from 'rxjs';
import { getToolCalls } from 'turnstream';
import { createId } from 'turnstream/internal';
import { fromUiMessages, type AiSdkBody, type AiSdkEvent } from 'turnstream/ai-sdk';
import type { Step } from '../script';
import { groupIntoBlocks, type ActionStep, type BlockEvent } from './blocks';
import { trackCalls, type CallProgress, type CallStep } from './track-calls';

/** Encodes one run as the chunks of a UI message stream. */
export function toChunks(steps$: Observable<Step>, body: AiSdkBody): Observable<AiSdkEvent> {
  const lastMessage = body.messages.at(-1);
  const messageId = lastMessage?.role === 'assistant' ? lastMessage.id : createId();
  let defaultReason = 'stop';
  let scriptedReason: string | undefined;

  const encodeStep = (step: BlockEvent | ActionStep): AiSdkEvent[] => {
    if (step.type === 'call' || step.type === 'approval') defaultReason = 'tool-calls';
    if (step.type === 'finish') scriptedReason = step.reason;
    return toStepChunks(step);
  };

  const initialChunks: AiSdkEvent[] = [
    { type: 'start', messageId },
    ...createApprovalOutcomeChunks(body),
    { type: 'start-step' },
  ];
  const createFinalChunks = (): AiSdkEvent[] => [
    { type: 'finish-step' },
    { type: 'finish', finishReason: scriptedReason ?? defaultReason },
  ];
  return steps$.pipe(
    trackCalls(),
    groupIntoBlocks(),
    concatMap(encodeStep),
    startWith(...initialChunks),
    concatWith(defer(createFinalChunks)),
    takeWhile(({ type }) => type !== 'error', true),
  );
}

function toStepChunks(step: BlockEvent | ActionStep): AiSdkEvent[] {
  switch (step.type) {
    case 'start':
    case 'end':
      return [{ type: `${step.kind}-${step.type}`, id: step.id }];
    case 'delta':
      return [{ type: `${step.kind}-delta`, id: step.id, delta: step.delta }];
    case 'arguments':
      return createInputChunks(step);
    case 'call':
      return createCallChunks(step);
    case 'tool':
      return [
        ...createCallChunks(step),
        step.error === undefined
          ? { type: 'tool-output-available', toolCallId: step.callId, output: step.output ?? null }
          : { type: 'tool-output-error', toolCallId: step.callId, errorText: step.error },
      ];
    case 'approval':
      return [
        // The output is sent in the call's metadata, so that the server need not store it.
        ...createCallChunks(step, { title: step.title, toolMetadata: { output: step.output } }),
        { type: 'tool-approval-request', toolCallId: step.callId, approvalId: createId() },
      ];
    case 'source':
      return [{ type: 'source-url', sourceId: createId(), url: step.url, title: step.title }];
    case 'artifact': {
      const { title: filename, mediaType, content } = step;
      const url = `data:${mediaType};charset=utf-8,${encodeURIComponent(content)}`;
      return [{ type: 'file', url, mediaType, filename }];
    }
    case 'fail':
      return [{ type: 'error', errorText: step.message }];
    case 'data':
      return [{ type: `data-${step.name}`, id: step.id, data: step.data }];
    case 'metadata':
      return [{ type: 'message-metadata', messageMetadata: step.metadata }];
    case 'question':
    case 'usage':
    case 'finish':
      return [];
  }
}

function createInputChunks(step: CallStep & CallProgress): AiSdkEvent[] {
  const { callId: toolCallId, name: toolName, isFirst, inputDelta: inputTextDelta } = step;
  return [
    ...(isFirst ? [{ type: 'tool-input-start', toolCallId, toolName } as const] : []),
    ...(inputTextDelta ? [{ type: 'tool-input-delta', toolCallId, inputTextDelta } as const] : []),
  ];
}

function createCallChunks(
  step: Exclude<CallStep, { type: 'arguments' }> & CallProgress,
  approvalFields?: { readonly title: string; readonly toolMetadata: Record<string, unknown> },
): AiSdkEvent[] {
  const { type, callId: toolCallId, name: toolName, input = {} } = step;
  const extraFields = type === 'call' ? { toolMetadata: { page: true } } : approvalFields;
  return [
    ...createInputChunks(step),
    { type: 'tool-input-available', toolCallId, toolName, input, ...extraFields },
  ];
}

/** A run that follows approvals starts with their outcomes. */
function createApprovalOutcomeChunks({ messages }: AiSdkBody): AiSdkEvent[] {
  return getToolCalls(fromUiMessages(messages.slice(-1))).flatMap((call): AiSdkEvent[] => {
    const { id: toolCallId, approval, status, native = {} } = call;
    if (!approval || native['state']) return [];
    if (!approval.approved) return [{ type: 'tool-output-denied', toolCallId }];
    const { output = null } = (native['toolMetadata'] ?? {}) as { output?: unknown };
    return status === 'unknown' ? [{ type: 'tool-output-available', toolCallId, output }] : [];
  });
}
