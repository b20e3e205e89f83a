import {
  getToolCalls,
  isObject,
  isString,
  type AnsweredRequest,
  type ApprovalAnswer,
  type Draft,
  type ToolPart,
  type UserRequest,
} from 'turnstream';
import { compact, isJsonEqual } from 'turnstream/internal';
import type { LangGraphInterrupt } from './wire';

type Fields = Readonly<Record<string, unknown>>;

/** Opens an approval for each action of the human-in-the-loop middleware, or else a question. */
export function openRequests(interrupts: readonly LangGraphInterrupt[], draft: Draft): void {
  const turnStart = draft.messages.findLastIndex(({ role }) => role === 'user') + 1;
  const openCalls = new Set(
    getToolCalls(draft.messages.slice(turnStart)).filter(({ status }) => status === 'running'),
  );
  for (const interrupt of interrupts) {
    const actions = getActions(interrupt.value);
    if (!actions.length) draft.openRequest(toQuestion(interrupt));
    for (const [index, action] of actions.entries()) {
      const call = findCall([...openCalls], action);
      if (call) {
        openCalls.delete(call);
        draft.updateTool(call.id, { status: 'awaiting-confirmation' });
      }
      draft.openRequest(toApproval(interrupt, action, index, call));
    }
  }
}

export function getInterrupt({ native }: UserRequest): LangGraphInterrupt {
  return native?.['interrupt'] as LangGraphInterrupt;
}

/** Returns `command.resume`: the answer to each interrupt, by its id. */
export function toResume(answers: readonly AnsweredRequest[]): Fields {
  return Object.fromEntries(
    answers.map((answered) => {
      const { request, answer } = answered;
      const { id, value } = getInterrupt(request);
      if (request.kind === 'question') {
        return [id, Object.keys(answer).join() === 'value' ? (answer as Fields)['value'] : answer];
      }
      if (isSingleApproval(value)) return [id, toDecision(answered)];
      // Decisions are matched by position, and the user can answer in any order.
      const decisions = getActions(value).map((_action, index) =>
        toDecision(answers.findLast((other) => other.request.id === `${id}:${index}`)),
      );
      return [id, { decisions }];
    }),
  );
}

function isSingleApproval(value: unknown): value is Fields {
  return isObject(value) && value['type'] === 'tool_approval';
}

/** JavaScript graphs write the batched form in camel case, and Python graphs in snake case. */
function getActions(value: unknown): Fields[] {
  if (isSingleApproval(value)) return [value];
  return isObject(value) ? toObjects(value['actionRequests'] ?? value['action_requests']) : [];
}

function toObjects(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** The batched form has no call ids. */
function findCall(calls: readonly ToolPart[], action: Fields): ToolPart | undefined {
  const { tool_call_id: callId, name, args } = action;
  return calls.find((call) =>
    callId ? call.id === callId : call.name === name && isJsonEqual(call.input, args),
  );
}

function toApproval(
  interrupt: LangGraphInterrupt,
  { name, args, description }: Fields,
  index: number,
  call: ToolPart | undefined,
): UserRequest {
  const value = interrupt.value as Fields;
  const config =
    toObjects(value['reviewConfigs'] ?? value['review_configs']).find(
      (item) => (item['actionName'] ?? item['action_name']) === name,
    ) ?? value;
  const decisions = config['allowedDecisions'] ?? config['allowed_decisions'];
  const isEditable = !Array.isArray(decisions) || decisions.includes('edit');
  return {
    kind: 'approval',
    id: `${interrupt.id}:${index}`,
    toolName: String(name),
    ...compact({ toolCallId: call?.id, input: args }),
    ...(isString(description) && { description }),
    ...(isEditable && { editable: true }),
    native: { interrupt },
  };
}

function toQuestion(interrupt: LangGraphInterrupt): UserRequest {
  const { id, value } = interrupt;
  const title = isObject(value) ? (value['question'] ?? value['message']) : value;
  return {
    kind: 'question',
    id,
    ...(isString(title) ? { title } : compact({ description: JSON.stringify(value) })),
    fields: [{ name: 'value', type: 'text', label: 'Answer', required: true }],
    native: { interrupt },
  };
}

/** @param answered - Without one, the action is rejected. */
function toDecision(answered: AnsweredRequest | undefined): Fields {
  const { approved, reason, input } = (answered?.answer ?? {}) as Partial<ApprovalAnswer>;
  if (!approved || answered?.request.kind !== 'approval') {
    return { type: 'reject', message: reason };
  }
  if (input === undefined) return { type: 'approve' };
  const { request } = answered;
  const isCamelCase = 'actionRequests' in (getInterrupt(request).value as Fields);
  const action = { name: request.toolName, args: input };
  return { type: 'edit', [isCamelCase ? 'editedAction' : 'edited_action']: action };
}
