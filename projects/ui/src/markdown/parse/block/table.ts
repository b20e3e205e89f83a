/* https://github.github.com/gfm/#tables-extension- */
import { closeInlineSyntax } from '../inline/close-inline-syntax';
import { findVerbatimSpans, replaceSpans } from '../inline/verbatim-spans';
import type { Alignment, Row } from '../model/nodes';
import { trimSpaces } from './line';
import { createInlineSource, type ParserState } from './state';

/** Limits the output for many short rows under a wide header. */
const MAX_PADDING_CELLS = 32;

/** Returns the alignment of each column, or `undefined` if `text` is not a delimiter row. */
export function parseDelimiterRow(text: string): Alignment[] | undefined {
  if (!/^[|:-][|:\s-]*$/.test(text)) return undefined;
  const cells = splitAtPipes(text, text);
  if (!cells.length || !cells.every((cell) => /^:?-+:?$/.test(cell))) return undefined;
  return cells.map((cell) => {
    if (cell.endsWith(':')) return cell.startsWith(':') ? 'center' : 'right';
    return cell.startsWith(':') ? 'left' : undefined;
  });
}

/**
 * Splits a row into cells. Models do not escape the pipe in `$P(A|B)$` or in code, so such a pipe
 * separates cells only if that gives exactly `columnCount` of them.
 */
export function splitRow(text: string, columnCount: number, isPartial = false): string[] {
  const cells = splitAtPipes(text, text);
  if (cells.length === columnCount && !isPartial) return cells;
  const spans = findVerbatimSpans(text, isPartial ? 'all' : 'none');
  return splitAtPipes(
    text,
    replaceSpans(text, spans, ({ length }) => '.'.repeat(length)),
  );
}

export function createRow(
  state: ParserState,
  cells: readonly string[],
  columnCount: number,
  isPartial = false,
): Row {
  const length = Math.min(columnCount, cells.length + MAX_PADDING_CELLS);
  return Array.from({ length }, (_, index) => {
    const text = unescapePipes(cells[index] ?? '');
    const source = isPartial && index === cells.length - 1 ? closeInlineSyntax(text) : text;
    const cell = createInlineSource(state, source);
    // In a right-to-left cell, `-5` would be rendered as `5-`.
    return /\p{L}/u.test(source) ? cell : { source, direction: 'ltr' };
  });
}

/** @param masked - `text` with the same length, in which only separating pipes remain. */
function splitAtPipes(text: string, masked: string): string[] {
  let start = 0;
  const cells = masked.split(/(?<!\\)\|/).map(({ length }) => {
    start += length + 1;
    return trimSpaces(text.slice(start - length - 1, start - 1));
  });
  return cells.slice(cells[0] ? 0 : 1, cells.at(-1) ? undefined : -1);
}

/** In a formula, a pair of `\|` is a norm, and stays. */
function unescapePipes(cell: string): string {
  if (!cell.includes('\\|')) return cell;
  const norms = findVerbatimSpans(cell).filter(
    ({ formula }) => formula && formula.tex.split('\\|').length % 2 === 1,
  );
  return replaceSpans(cell, norms, (source) => source.replaceAll('\\|', '\\Vert{}')).replaceAll(
    '\\|',
    '|',
  );
}
