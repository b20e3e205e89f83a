import type { Message, PlainMessage, ToolDescription } from 'turnstream';
import { resolveModelOptions, toWireName, type ModelOptions } from 'turnstream/internal';
import { getMessageNative } from './native';
import { toAnswerItems, toInputItems } from './to-wire';

/** Options that are set on the agent and that a turn can override. */
export type ResponsesTurnOptions = ModelOptions;

export interface StorageOptions {
  /** Stores responses on the server, and sends only the items after the last complete one. */
  readonly usePreviousResponseId?: boolean;
  /** Responses are stored and outlive their connection. They are resumed, and `stop()` cancels them. */
  readonly background?: boolean;
}

export function createRequestBody(
  history: readonly (Message | PlainMessage)[],
  defaults: ResponsesTurnOptions & StorageOptions,
  {
    tools = [],
    ...overrides
  }: ResponsesTurnOptions & { readonly tools?: readonly ToolDescription[] },
): Readonly<Record<string, unknown>> {
  const { usePreviousResponseId = false, background = false } = defaults;
  const { model, prompt, maxResultLength, customFields } = resolveModelOptions(
    defaults,
    overrides,
    tools.length > 0,
  );
  const storedReply = usePreviousResponseId ? history.findLast(isStoredReply) : undefined;
  const newMessages = storedReply ? history.slice(history.lastIndexOf(storedReply) + 1) : history;
  const allTools = [customFields['tools'] ?? [], tools.map(toFunctionTool)].flat();
  return {
    model,
    instructions: prompt || undefined,
    store: usePreviousResponseId || background,
    background: background || undefined,
    previous_response_id: getMessageNative(storedReply).responseId,
    ...customFields,
    stream: true,
    tools: allTools.length ? allTools : undefined,
    input: [
      ...(storedReply ? toAnswerItems(storedReply, maxResultLength) : []),
      ...newMessages.flatMap((message) => toInputItems(message, maxResultLength)),
    ],
  };
}

/** The server's copy of a reply lacks the arguments that the user has edited. */
function isStoredReply(message: Message | PlainMessage): message is Message {
  if (!('parts' in message) || !getMessageNative(message).isStored) return false;
  return !message.parts.some((part) => 'originalInput' in part);
}

/** Strict mode, the server's default, rejects or rewrites schemas with optional properties. */
function toFunctionTool({ name, description, inputSchema }: ToolDescription): object {
  return {
    type: 'function',
    name: toWireName(name),
    description,
    parameters: inputSchema,
    strict: false,
  };
}
