import { isString } from 'turnstream';
import type { ResponsesItem } from 'turnstream/openai-responses';
import type { Prompt, StepResult } from '../script';

export interface ResponsesRequest {
  readonly model?: string;
  readonly input?: string | readonly ResponsesItem[];
  readonly tools?: readonly { readonly type: string; readonly name?: string }[];
  readonly store?: boolean;
  readonly background?: boolean;
  readonly previous_response_id?: string;
}

/** Returns an error message if OpenAI would reject `items` with status 400. */
export function getValidationError(items: readonly ResponsesItem[]): string | undefined {
  const openIds = new Set<unknown>();
  for (const [index, { type, id, call_id, approval_request_id }] of items.entries()) {
    const nextItem = items[index + 1];
    if (type === 'reasoning' && !nextItem?.id) {
      return `The reasoning item "${id}" was provided without its required following item.`;
    }
    if (type === 'function_call' || type === 'mcp_approval_request') openIds.add(call_id ?? id);
    const isAnswer = type === 'function_call_output' || type === 'mcp_approval_response';
    if (isAnswer && !openIds.delete(call_id ?? approval_request_id)) {
      return `The ${type} for "${call_id ?? approval_request_id}" matches no open call.`;
    }
  }
  return openIds.size ? `These calls have no answer: ${[...openIds].join(', ')}.` : undefined;
}

export function toPrompt(
  items: readonly ResponsesItem[],
  { tools = [] }: ResponsesRequest,
): Prompt {
  const userIndex = items.findLastIndex(({ role }) => role === 'user');
  const content = items[userIndex]?.content ?? '';
  const parts = isString(content) ? [{ type: 'input_text', text: content }] : content;
  const turnItems = items.slice(userIndex + 1);
  const getName = (callId: unknown): string =>
    turnItems.find(({ id, call_id, name }) => name && (call_id ?? id) === callId)?.name ?? '';
  return {
    text: parts.map(({ text }) => text ?? '').join(''),
    // An image has no file name in this protocol.
    files: parts.flatMap((part) =>
      part.type === 'input_text' ? [] : ['filename' in part ? String(part['filename']) : 'image'],
    ),
    tools: tools.flatMap(({ name }) => name ?? []),
    results: turnItems.flatMap((item): StepResult[] => {
      if (item.type === 'function_call_output') {
        return [{ type: 'call', name: getName(item.call_id), output: String(item['output']) }];
      }
      return item.type === 'mcp_approval_response'
        ? [
            {
              type: 'approval',
              name: getName(item.approval_request_id),
              approved: !!item['approve'],
            },
          ]
        : [];
    }),
  };
}

/** Returns the approval requests that `items` approve and that have no `mcp_call` yet. */
export function getApprovedRequests(items: readonly ResponsesItem[]): ResponsesItem[] {
  return items.filter(({ type, id }) => {
    if (type !== 'mcp_approval_request') return false;
    return !!items.findLast(({ approval_request_id }) => approval_request_id === id)?.['approve'];
  });
}
