import { parseToolInput, type Message, type Part, type ToolPart } from 'turnstream';
import { compact, isPlaceholder } from 'turnstream/internal';
import { fromContent } from './parts';
import { withAnnotations, mergeAnnotations, getCallNative } from './native';
import type { AgUiMessage, ToolResult } from './wire';

/**
 * Converts AG-UI messages to an initial history for `openConversation`. Consecutive agent messages
 * are merged into one reply. A tool call without a result has the status `unknown`.
 */
export function fromAgUiMessages(wireMessages: readonly AgUiMessage[]): Message[] {
  const messages: (Message & { readonly parts: Part[] })[] = [];
  const callLocations = new Map<string, { parts: Part[]; index: number }>();
  for (const message of wireMessages) {
    const { id, role } = message;
    if (role === 'user' || role === 'system' || role === 'developer') {
      messages.push({ ...toPrompt(message), parts: fromContent(message.content) });
    } else if (role === 'tool') {
      const location = callLocations.get(message.toolCallId);
      if (location) {
        location.parts[location.index] = withResult(
          location.parts[location.index] as ToolPart,
          message,
        );
      }
    } else if (!isPlaceholder(message)) {
      for (const part of toParts(message)) {
        if (messages.at(-1)?.role !== 'assistant') {
          messages.push({ id, role: 'assistant', parts: [], status: 'complete' });
        }
        const { parts = [] } = messages.at(-1) ?? {};
        if (part.type === 'tool') callLocations.set(part.id, { parts, index: parts.length });
        parts.push(part);
      }
    }
  }
  return messages;
}

/** Creates a user or system message with empty `parts`. */
export function toPrompt(source: Pick<AgUiMessage, 'id' | 'role' | 'name'>): Message {
  const { id, role } = source;
  const message: Message = {
    id,
    role: role === 'user' ? role : 'system',
    parts: [],
    status: 'complete',
    ...(role === 'developer' && { native: { role } }),
  };
  return withAnnotations(message, source);
}

export function withResult(call: ToolPart, result: Omit<ToolResult, 'role'>): ToolPart {
  const { id, content: output, error } = result;
  // The result supersedes any error or outcome code from an earlier turn.
  const { error: _previousError, outcomeCode: _previousCode, ...rest } = call;
  const native = {
    ...getCallNative(call),
    result: { ...compact({ id, error }), ...mergeAnnotations(result) },
  };
  // A declined call keeps its status, because its result only reports the denial.
  if (call.approval?.approved === false) return { ...call, output, native };
  return {
    ...rest,
    output,
    native,
    ...(error ? { status: 'error', error } : { status: 'success' }),
  };
}

function toParts(message: AgUiMessage): Part[] {
  const { id } = message;
  switch (message.role) {
    case 'reasoning':
      return [withAnnotations<Part>({ type: 'reasoning', id, text: message.content }, message)];
    case 'activity':
      return [
        withAnnotations<Part>(
          { type: 'data', id, name: message.activityType, data: message.content },
          message,
        ),
      ];
    case 'assistant': {
      const { content: text, toolCalls } = message;
      const native = { parent: { id, ...mergeAnnotations(message) } };
      const calls = (toolCalls ?? []).map((call) => {
        const { name, arguments: inputText } = call.function;
        const input = parseToolInput(inputText);
        return withAnnotations<Part>(
          { type: 'tool', id: call.id, name, status: 'unknown', inputText, ...input, native },
          call,
        );
      });
      return text ? [withAnnotations<Part>({ type: 'text', id, text }, message), ...calls] : calls;
    }
    default:
      return [];
  }
}
