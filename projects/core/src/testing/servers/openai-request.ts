import { isObject, isString } from 'turnstream';
import type { ChatMessage, ChatToolCall } from 'turnstream/bridge';
import type { Prompt, StepResult } from '../script';

const FUNCTION_NAME_PATTERN = /^[\w-]{1,64}$/;

export interface CompletionRequest {
  readonly model?: string;
  readonly messages: readonly ChatMessage[];
  readonly tools?: readonly { readonly function: { readonly name: string } }[];
  readonly stream_options?: { readonly include_usage?: boolean };
}

/** Returns an error message if OpenAI would reject `request` with status 400. */
export function getValidationError(request: CompletionRequest | null): string | undefined {
  const messages: unknown = request?.messages;
  if (!request || !Array.isArray(messages) || !messages.every(isObject)) {
    return 'The request body must be JSON, and `messages` must be an array of objects.';
  }
  if (request.tools?.length === 0) return '`tools` must not be an empty array.';
  const invalidTool = request.tools?.find(
    (tool) => !FUNCTION_NAME_PATTERN.test(tool.function.name),
  );
  if (invalidTool) {
    return `The function name "${invalidTool.function.name}" in \`tools\` must match ${FUNCTION_NAME_PATTERN.source}.`;
  }

  const pendingCallIds = new Set<string>();
  for (const message of request.messages) {
    if (message.role === 'tool') {
      if (!pendingCallIds.delete(message.tool_call_id)) {
        return `The tool_call_id "${message.tool_call_id}" matches no pending tool call.`;
      }
    } else if (pendingCallIds.size) break;
    for (const { id } of getMessageToolCalls(message)) pendingCallIds.add(id);
  }
  return pendingCallIds.size
    ? `These tool call ids have no tool message: ${[...pendingCallIds].join(', ')}.`
    : undefined;
}

export function toPrompt({ messages, tools = [] }: CompletionRequest): Prompt {
  const userMessageIndex = messages.findLastIndex(({ role }) => role === 'user');
  const content = messages[userMessageIndex]?.content ?? '';
  const parts = isString(content) ? [{ type: 'text' as const, text: content }] : content;
  const turnMessages = messages.slice(userMessageIndex + 1);
  const toolNamesByCallId = new Map(
    turnMessages.flatMap(getMessageToolCalls).map((call) => [call.id, call.function.name]),
  );
  return {
    text: parts.map((part) => (part.type === 'text' ? part.text : '')).join(''),
    // Image and audio parts have no file name in this protocol.
    files: parts.flatMap((part) =>
      part.type === 'text'
        ? []
        : [
            part.type === 'file'
              ? part.file.filename
              : part.type === 'image_url'
                ? 'image'
                : 'audio',
          ],
    ),
    tools: tools.map((tool) => tool.function.name),
    results: turnMessages.flatMap((message): StepResult[] =>
      message.role === 'tool'
        ? [
            {
              type: 'call',
              name: toolNamesByCallId.get(message.tool_call_id) ?? '',
              output: message.content,
            },
          ]
        : [],
    ),
  };
}

function getMessageToolCalls(message: ChatMessage): readonly ChatToolCall[] {
  return (message.role === 'assistant' ? message.tool_calls : undefined) ?? [];
}
