import {
  isNumber,
  isObject,
  isString,
  type Draft,
  type EventOfType,
  type UserRequest,
  type QuestionField,
} from 'turnstream';
import { compact } from 'turnstream/internal';
import type { ServerEvent } from './events';
import { DECLINED_MESSAGE } from './parts';
import { getTurnToolCalls } from './reduce-tools';
import type { Interaction, InteractionField } from './wire';

type Choice = NonNullable<QuestionField['options']>[number];

export function openQuestion(interaction: Interaction, draft: Draft): void {
  const { interactionRef: id, title, description } = interaction;
  const fields = (interaction.fields ?? []).map(toField);
  openRequest(
    compact({ kind: 'question', id, title, description, fields, native: interaction }),
    draft,
  );
}

export function openApproval(
  event: EventOfType<ServerEvent, 'approval:requested'>,
  draft: Draft,
): void {
  const { approvalRef: id, title, description, toolCallRef } = event;
  const call = getTurnToolCalls(draft).findLast((toolCall) => toolCall.id === toolCallRef);
  if (call) draft.updateTool(call.id, { status: 'awaiting-confirmation' });
  const toolFields = { toolCallId: call?.id, toolName: call?.name, input: call?.input };
  openRequest(
    compact({ kind: 'approval', id, title, description, ...toolFields, native: event }),
    draft,
  );
}

export function resolveApproval(
  { approvalRef: id, decision }: EventOfType<ServerEvent, 'approval:resolved'>,
  draft: Draft,
): void {
  const request = draft.requests.find((candidate) => candidate.id === id);
  draft.closeRequest(id);
  const callId = request?.kind === 'approval' ? request.toolCallId : undefined;
  if (callId === undefined || draft.tool(callId)?.status !== 'awaiting-confirmation') return;
  if (decision === 'denied') {
    const approval = { id, approved: false };
    return draft.updateTool(callId, { status: 'cancelled', error: DECLINED_MESSAGE, approval });
  }
  // After an unknown `decision`, the call's result event determines the final status.
  const approval = decision === 'approved' ? { id, approved: true } : undefined;
  draft.updateTool(callId, { status: 'running', ...compact({ approval }) });
}

/** Closes all requests when the turn ends, and marks calls that await approval as `unknown`. */
export function closeRequests(draft: Draft): void {
  for (const { id } of draft.requests) draft.closeRequest(id);
  for (const { id, status } of getTurnToolCalls(draft)) {
    if (status === 'awaiting-confirmation') draft.updateTool(id, { status: 'unknown' });
  }
}

function openRequest(request: UserRequest, draft: Draft): void {
  // A request needs a reply, so that a stop or a disconnect has a message to finalize.
  if (!draft.reply) draft.addMessage();
  draft.openRequest(request);
}

function toField({ name, label, type, required, options }: InteractionField): QuestionField {
  return compact({
    name,
    label,
    required,
    type: type === 'number' || type === 'boolean' || type === 'choice' ? type : 'text',
    options: options?.flatMap(toChoice),
  });
}

function toChoice(option: unknown): Choice[] {
  const { value, label } = isObject(option) ? option : { value: option, label: undefined };
  if (!isString(value) && !isNumber(value)) return [];
  return [{ value, label: isString(label) ? label : `${value}` }];
}
