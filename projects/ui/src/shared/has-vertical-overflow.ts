/** Whether `element` scrolls its own content, and so needs the scrolling keys itself. */
export function hasVerticalOverflow({ scrollHeight, clientHeight }: Element): boolean {
  // Both heights are rounded.
  return scrollHeight > clientHeight + 1;
}
