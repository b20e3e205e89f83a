/** Whether the primary input is a touch screen, whose keyboard covers the page and has no Shift+Enter. */
export function isTouchDevice(): boolean {
  // An app's tests may run in jsdom, which has no `matchMedia`.
  return (
    typeof matchMedia === 'function' && matchMedia('(hover: none) and (pointer: coarse)').matches
  );
}
