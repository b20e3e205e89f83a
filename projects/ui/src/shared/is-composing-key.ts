/** The `keyCode` of a key event handled by an input method editor (IME). */
const IME_KEY_CODE = 229;

export function isComposingKey(event: KeyboardEvent): boolean {
  // Safari ends a composition before its last keydown, which only `keyCode` identifies.
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  return event.isComposing || event.keyCode === IME_KEY_CODE;
}
