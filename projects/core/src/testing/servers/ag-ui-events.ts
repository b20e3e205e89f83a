import { concatMap, concatWith, defer, startWith, takeWhile, type Observable } from 'rxjs';
import { isString, type QuestionField, type Usage } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { AgUiWireEvent, Interrupt, RunAgentInput } from 'turnstream/ag-ui';
import type { Step } from '../script';
import { groupIntoBlocks, type ActionStep, type BlockEvent } from './blocks';
import { trackCalls, type CallProgress, type CallStep } from './track-calls';

const EVENT_TYPE_PREFIXES = { text: 'TEXT_MESSAGE', reasoning: 'REASONING_MESSAGE' } as const;
const APPROVAL_SCHEMA = { type: 'object', properties: { approved: { type: 'boolean' } } };

/** Encodes one run as AG-UI events. An interrupt for a tool call uses that call's id. */
export function toEvents(
  steps$: Observable<Step>,
  { threadId, runId }: RunAgentInput,
  initialEvents: readonly AgUiWireEvent[],
): Observable<AgUiWireEvent> {
  const interrupts: Interrupt[] = [];
  const pendingToolCallIds: string[] = [];
  let usage: Usage[] | undefined;

  const encodeStep = (step: BlockEvent | ActionStep): AgUiWireEvent[] => {
    if ('kind' in step) return [toTextEvent(step)];
    const id = 'callId' in step ? step.callId : createId();
    if (step.type === 'usage') usage = [step.usage];
    if (step.type === 'call') pendingToolCallIds.push(id);
    if (step.type === 'approval' || step.type === 'question') {
      interrupts.push(toInterrupt(step, id));
    }
    return toActionEvents(step, id);
  };

  const createFinalEvents = (): AgUiWireEvent[] => [
    {
      type: 'RUN_FINISHED',
      threadId,
      runId,
      usage,
      outcome: interrupts.length
        ? { type: 'interrupt', interrupts }
        : { type: 'success', pendingToolCallIds },
    },
  ];
  const startEvent: AgUiWireEvent = { type: 'RUN_STARTED', threadId, runId };
  return steps$.pipe(
    trackCalls(),
    groupIntoBlocks(),
    concatMap(encodeStep),
    startWith(startEvent, ...initialEvents),
    concatWith(defer(createFinalEvents)),
    takeWhile(({ type }) => type !== 'RUN_ERROR', true),
  );
}

export function createResultEvent(toolCallId: string, output: unknown = null): AgUiWireEvent {
  const content = isString(output) ? output : JSON.stringify(output);
  return { type: 'TOOL_CALL_RESULT', messageId: createId(), toolCallId, content };
}

function toTextEvent(event: BlockEvent): AgUiWireEvent {
  const { kind, id: messageId } = event;
  if (event.type === 'delta') {
    return { type: `${EVENT_TYPE_PREFIXES[kind]}_CONTENT`, messageId, delta: event.delta };
  }
  if (event.type === 'end') return { type: `${EVENT_TYPE_PREFIXES[kind]}_END`, messageId };
  return kind === 'text'
    ? { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' }
    : { type: 'REASONING_MESSAGE_START', messageId, role: 'reasoning' };
}

function toActionEvents(step: ActionStep, id: string): AgUiWireEvent[] {
  switch (step.type) {
    case 'arguments':
      return createInputEvents(step);
    case 'call':
      return createCallEvents(step, { page: true });
    case 'approval':
      // The output is sent in the call's metadata, so that the server need not store it.
      return createCallEvents(step, { output: step.output ?? null });
    case 'tool':
      // `TOOL_CALL_RESULT` has no error field.
      return [
        ...createCallEvents(step),
        createResultEvent(id, step.error === undefined ? step.output : `Error: ${step.error}`),
      ];
    case 'source':
    case 'artifact': {
      const { type: activityType, ...content } = step;
      return [{ type: 'ACTIVITY_SNAPSHOT', messageId: id, activityType, content }];
    }
    case 'fail':
      return [{ type: 'RUN_ERROR', message: step.message }];
    case 'data': {
      const { id: messageId = id, name: activityType, data: content } = step;
      return [{ type: 'ACTIVITY_SNAPSHOT', messageId, activityType, content }];
    }
    case 'question':
    case 'metadata':
    case 'usage':
    case 'finish':
      return [];
  }
}

function createInputEvents(step: CallStep & CallProgress): AgUiWireEvent[] {
  const { callId: toolCallId, name: toolCallName, isFirst, inputDelta: delta } = step;
  return [
    ...(isFirst ? [{ type: 'TOOL_CALL_START', toolCallId, toolCallName } as const] : []),
    ...(delta ? [{ type: 'TOOL_CALL_ARGS', toolCallId, delta } as const] : []),
  ];
}

function createCallEvents(
  step: CallStep & CallProgress,
  metadata?: Record<string, unknown>,
): AgUiWireEvent[] {
  return [...createInputEvents(step), { type: 'TOOL_CALL_END', toolCallId: step.callId, metadata }];
}

function toInterrupt(
  step: Extract<Step, { type: 'approval' | 'question' }>,
  id: string,
): Interrupt {
  const message = step.title;
  if (step.type === 'approval') {
    return { id, reason: 'tool_call', toolCallId: id, message, responseSchema: APPROVAL_SCHEMA };
  }
  const responseSchema = {
    type: 'object',
    properties: Object.fromEntries(step.fields.map((field) => [field.name, toFieldSchema(field)])),
    required: step.fields.filter(({ required }) => required).map(({ name }) => name),
  };
  return { id, reason: 'input_required', message, responseSchema };
}

function toFieldSchema({ type, label: title, options = [] }: QuestionField): object {
  if (type === 'choice') return { title, enum: options.map(({ value }) => value) };
  return { title, type: type === 'text' ? 'string' : type };
}
