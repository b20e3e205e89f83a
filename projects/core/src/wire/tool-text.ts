import type { ToolPart } from '../model/message';
import { isString } from '../transport/decode';
import { isObject, tryParseJson } from '../util/json';

/* For protocols that carry a call's arguments and its result as text. */

/**
 * Parses a call's complete arguments. Blank text yields `{}`; invalid JSON yields no `input`.
 * Some servers send the arguments twice, in which case the result has one copy as `inputText`.
 */
export function parseToolInput(inputText = ''): Pick<ToolPart, 'input' | 'inputText'> {
  const text = inputText.trim();
  const input = tryParseJson(text || '{}');
  if (input !== undefined) return { input };
  const firstHalf = text.slice(0, text.length / 2).trim();
  const repeatedInput = firstHalf === text.slice(text.length / 2).trim() && tryParseJson(firstHalf);
  return isObject(repeatedInput) ? { input: repeatedInput, inputText: firstHalf } : {};
}

/** Serialises a call's arguments. Always valid JSON, as providers also parse those in a history. */
export function toolInputText({ input, inputText }: ToolPart): string {
  return input === undefined ? '{}' : inputText?.trim() || JSON.stringify(input);
}

/** Serialises a tool's output for the model. Never empty, because some providers reject that. */
export function toolOutputText(output: unknown): string {
  if (output === undefined || output === '') return 'Done.';
  return isString(output) ? output : JSON.stringify(output);
}

/** Returns the text that reports a call's outcome to the model. */
export function toResultText({ status, output, error }: ToolPart, maxLength = Infinity): string {
  const text =
    status === 'success'
      ? toolOutputText(output)
      : `Error: ${error ?? 'The tool returned no result.'}`;
  if (text.length <= maxLength) return text;
  // Some servers reject a request that contains a lone surrogate.
  const prefix = text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '');
  return `${prefix}\n[Truncated: ${text.length - prefix.length} more characters.]`;
}
