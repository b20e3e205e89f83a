import type { ToolPart } from './message';

/** Returns the fields that replace a call's arguments with the user's `input`, if there is one. */
export function toEditedFields(call: ToolPart | undefined, input: unknown): Partial<ToolPart> {
  if (input === undefined) return {};
  // Protocols send `inputText` in preference to `input`.
  const inputText = JSON.stringify(input);
  return { input, inputText, originalInput: call?.originalInput ?? call?.input ?? {} };
}
