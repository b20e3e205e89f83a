import type { Message, PlainMessage, ToolDescription } from 'turnstream';
import { resolveModelOptions, toWireName, type ModelOptions } from 'turnstream/internal';
import { toChatHistory } from './to-wire';

/** Options that are set on the agent and that a turn can override. */
export type OpenAITurnOptions = ModelOptions;

export function createRequestBody(
  history: readonly (Message | PlainMessage)[],
  tools: readonly ToolDescription[],
  defaults: OpenAITurnOptions,
  overrides: OpenAITurnOptions,
): Readonly<Record<string, unknown>> {
  const { model, prompt, maxResultLength, customFields } = resolveModelOptions(
    defaults,
    overrides,
    tools.length > 0,
  );
  return {
    model,
    stream: true,
    stream_options: { include_usage: true },
    ...customFields,
    messages: [
      ...(prompt ? [{ role: 'system', content: prompt }] : []),
      ...toChatHistory(history, maxResultLength, tools.length > 0 || !!customFields['tools']),
    ],
    ...(tools.length > 0 && { tools: tools.map(toFunctionTool) }),
  };
}

function toFunctionTool({ name, description, inputSchema }: ToolDescription): object {
  return {
    type: 'function',
    function: { name: toWireName(name), description, parameters: inputSchema },
  };
}
