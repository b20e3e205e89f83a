/** These reorder the displayed text, so the approved arguments could differ from the executed. */
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/** Returns the first `maxLength` characters, with bidirectional controls escaped. */
export function toVisibleText(text: string, maxLength: number): string {
  const start =
    text.length > maxLength ? `${text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '')}…` : text;
  return start.replace(BIDI_CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16)}`);
}
