import { matchBareUrl } from './autolink';
import { matchFormula, type FormulaMatch } from './formula';

/** A code span or a formula: a range in which Markdown syntax has no effect. */
export interface VerbatimSpan {
  readonly start: number;
  readonly end: number;
  /** `undefined` for a code span. */
  readonly formula: FormulaMatch | undefined;
  /** What closes the span if the text ends inside it, else `undefined`. */
  readonly missingCloser: string | undefined;
}

export type UnclosedSpans = 'none' | 'display-formula' | 'all';

/** @param unclosed - Which kinds of span may extend to the end of `text` without a closer. */
export function findVerbatimSpans(text: string, unclosed: UnclosedSpans = 'none'): VerbatimSpan[] {
  const spans: VerbatimSpan[] = [];
  const openers = /\\[^]|`+|\$|https?:\/\//g;
  let backtickRuns: Map<string, number[]> | undefined;

  for (let match; (match = openers.exec(text));) {
    const { 0: opener, index: start } = match;
    let span: VerbatimSpan | undefined;
    if (opener.startsWith('`')) {
      const indexes = (backtickRuns ??= indexBacktickRuns(text)).get(opener) ?? [];
      while ((indexes.at(-1) ?? Infinity) <= start) indexes.pop();
      const closerIndex = indexes.at(-1);
      if (closerIndex !== undefined) {
        const end = closerIndex + opener.length;
        span = { start, end, formula: undefined, missingCloser: undefined };
      } else if (unclosed === 'all') {
        span = { start, end: text.length, formula: undefined, missingCloser: opener };
      }
    } else if (opener.startsWith('http')) {
      // A `$` in a URL opens no formula.
      openers.lastIndex = start + (matchBareUrl(text, start) ?? opener).length;
    } else span = matchFormulaSpan(text, start, unclosed);

    if (span) {
      spans.push(span);
      openers.lastIndex = span.end;
    }
  }
  return spans;
}

/** Replaces each span with `mask`'s result for its text. */
export function replaceSpans(
  text: string,
  spans: readonly VerbatimSpan[],
  mask: (spanText: string, span: VerbatimSpan) => string,
): string {
  let result = '';
  let index = 0;
  for (const span of spans) {
    result += text.slice(index, span.start) + mask(text.slice(span.start, span.end), span);
    index = span.end;
  }
  return result + text.slice(index);
}

function matchFormulaSpan(
  text: string,
  start: number,
  unclosed: UnclosedSpans,
): VerbatimSpan | undefined {
  const formula = matchFormula(text, start);
  if (!formula) return undefined;
  const end = start + formula.source.length;
  const { missingCloser, isDisplay } = formula;
  const isAllowed =
    !missingCloser || unclosed === 'all' || (unclosed === 'display-formula' && isDisplay);
  return isAllowed ? { start, end, formula, missingCloser } : undefined;
}

/** Maps each run of backticks to its indexes, in descending order. */
function indexBacktickRuns(text: string): Map<string, number[]> {
  const runs = new Map<string, number[]>();
  for (const { 0: run, index } of [...text.matchAll(/`+/g)].reverse()) {
    const indexes = runs.get(run) ?? [];
    indexes.push(index);
    runs.set(run, indexes);
  }
  return runs;
}
