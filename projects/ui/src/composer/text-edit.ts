/** One `input` event: the element's text before and after it. */
export interface TextEdit {
  readonly previous: string;
  readonly current: string;
}

/**
 * Applies an edit to `latestText`, which the element may not show yet. A restored draft precedes the
 * typed text, and is kept. The edit replaces any other concurrent change.
 */
export function applyEdit(latestText: string, { previous, current }: TextEdit): string {
  if (!latestText.endsWith(previous)) return current;
  return latestText.slice(0, latestText.length - previous.length) + current;
}

/** Sets the element's text, and keeps its caret and selection at the same characters. */
export function writeText(element: HTMLInputElement | HTMLTextAreaElement, text: string): void {
  const { value, selectionStart: start, selectionEnd: end, selectionDirection } = element;
  if (value === text) return;
  element.value = text;
  // Setting `value` has moved the caret to the end. A number input has no selection.
  if (start === null || end === null || start === value.length) return;
  const offset = text.endsWith(value.slice(start)) ? text.length - value.length : 0;
  element.setSelectionRange(start + offset, end + offset, selectionDirection ?? undefined);
}
