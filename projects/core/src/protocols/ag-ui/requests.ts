import type { Observable } from 'rxjs';
import {
  isObject,
  isString,
  getToolCalls,
  tryParseJson,
  type Answer,
  type AnsweredRequest,
  type ApprovalRequest,
  type Message,
  type NativeData,
  type UserRequest,
  type ToolPart,
} from 'turnstream';
import { compact, isJsonEqual, toEditedFields, validateInput } from 'turnstream/internal';
import { AnswerSchema } from './answer-schema';
import { getCallNative } from './native';
import type { Interrupt, ResumeEntry } from './wire';

/** The name of the only field of a question whose answer is not an object. */
const VALUE_FIELD = 'value';

/** Converts `interrupt` to an approval if it expects a yes or no, and otherwise to a question. */
export function toRequest(interrupt: Interrupt, call: ToolPart | undefined): UserRequest {
  const { id, reason, message: title, toolCallId } = interrupt;
  const commonFields = { ...compact({ id, title }), native: { ...interrupt } };
  const schema = new AnswerSchema(interrupt.responseSchema ?? {});
  const fields = schema.toFields();
  const fieldNames = fields.map(({ name }) => name);
  const isConfirmation = reason === 'tool_call' || reason === 'confirmation';
  const isBooleanAnswer =
    isConfirmation && !fieldNames.length && schema.hasType('boolean', 'object', undefined);
  if (isBooleanAnswer || fieldNames.includes('approved')) {
    const callFields = compact({ toolCallId, toolName: call?.name, input: call?.input });
    const isEditable = !!call && fieldNames.includes('editedArgs');
    return {
      ...commonFields,
      kind: 'approval',
      ...callFields,
      ...(isEditable && { editable: true }),
    };
  }
  const valueField = schema.toField(VALUE_FIELD, true);
  return { ...commonFields, kind: 'question', fields: fieldNames.length ? fields : [valueField] };
}

/**
 * Creates an entry for every open interrupt, as the server requires. Unanswered interrupts are
 * cancelled. So is an approval whose tool may have run, since no server is known to deduplicate it.
 */
export function toResume(
  openInterrupts: readonly Interrupt[],
  answers: readonly AnsweredRequest[],
  messages: readonly Message[],
): ResumeEntry[] {
  const entries = new Map<string, ResumeEntry>(
    openInterrupts.map(({ id }) => [id, { interruptId: id, status: 'cancelled' }]),
  );
  const calls = getToolCalls(messages.slice(-1));
  for (const { request, answer } of answers) {
    const { id } = request;
    // An approval that was recovered from a history has its interrupt only on the call.
    const native: Partial<Interrupt> | undefined =
      request.native ??
      calls.map((call) => getCallNative(call).interrupt).find((item) => item?.id === id);
    const call = calls.findLast((candidate) => candidate.id === native?.toolCallId);
    if (call && isApprovalConsumed(call)) continue;
    entries.set(id, {
      interruptId: id,
      status: 'resolved',
      payload: toPayload({ request: { ...request, native }, answer }),
    });
  }
  return [...entries.values()];
}

/** The interrupts that the calls of the last message still wait for. */
export function getOpenInterrupts(messages: readonly Message[]): Interrupt[] {
  return getToolCalls(messages.slice(-1))
    .filter(({ status }) => status === 'awaiting-confirmation')
    .flatMap((call) => getCallNative(call).interrupt ?? []);
}

/** Renames `editedArgs` to `input`. As a plain field, it would bypass validation and the transcript. */
export function parseAnswer(request: UserRequest, answer: Answer): Answer {
  if (request.kind !== 'approval' || !request.toolCallId || !('editedArgs' in answer)) {
    return answer;
  }
  const { editedArgs, ...decision } = answer;
  return { input: editedArgs, ...decision };
}

/** Validates an edit as the server validates the answer that carries it. */
export function validateEditedArgs(
  { native }: ApprovalRequest,
  editedArgs: unknown,
): Observable<unknown> {
  const { responseSchema = {} } = native as Partial<Interrupt>;
  // The schema's other required fields are the caller's to add, with or without an edit.
  return validateInput({ ...responseSchema, required: [] }, { approved: true, editedArgs });
}

/** Restores the user's edit where a server repeats the call with the model's arguments. */
export function preserveEdit(updated: ToolPart, { input, originalInput }: ToolPart): ToolPart {
  if (originalInput === undefined) return updated;
  const call = { ...updated, originalInput };
  return isJsonEqual(call.input, originalInput)
    ? { ...call, ...toEditedFields(call, input) }
    : call;
}

/** Whether the call was approved and has ended, with or without a result. */
export function isApprovalConsumed({ approval, status, error }: ToolPart): boolean {
  return !!approval?.approved && status !== 'running' && (status === 'success' || !!error);
}

function toPayload({ request, answer }: AnsweredRequest): unknown {
  const schema = new AnswerSchema(
    (request.native as Partial<Interrupt> | undefined)?.responseSchema,
  );
  if (request.kind === 'approval') {
    if (schema.hasType('boolean')) return answer.approved;
    const { input, ...decision } = answer;
    return input === undefined ? decision : { ...decision, editedArgs: input };
  }
  if (schema.toFields().length) return schema.parseValue(answer);
  const { [VALUE_FIELD]: value, ...otherValues } = answer as NativeData;
  // An object answer is passed as it is, unless it is the JSON text of the form's only field.
  const isUnwrapped = schema.hasType('object')
    ? isString(value) && isObject(tryParseJson(value)) && !Object.keys(otherValues).length
    : VALUE_FIELD in answer;
  return isUnwrapped ? (schema.parseValue(value) ?? undefined) : answer;
}
