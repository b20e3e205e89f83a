/* highlight.js is synchronous, and some grammars take quadratic time. */

const MAX_CODE_LENGTH = 30_000;
const MAX_LINE_LENGTH = 1000;

/** A grammar may scan such a run again from each of its characters. Base64 data is one. */
const LONG_RUN = /[\w$]{20,}|\s{20,}|\[{20,}/g;

/** Whether `code` is small enough to highlight without blocking the page. */
export function canHighlight(code: string): boolean {
  if (code.length > MAX_CODE_LENGTH) return false;
  const runs: readonly string[] = code.match(LONG_RUN) ?? [];
  return (
    code.split('\n').every(({ length }) => length <= MAX_LINE_LENGTH) &&
    runs.reduce((cost, { length }) => cost + length ** 2, 0) <= MAX_LINE_LENGTH ** 2
  );
}
