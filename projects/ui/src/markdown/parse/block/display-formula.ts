/* A formula of several lines, such as `- 2x` and `=`, takes precedence over block syntax. */
import { escapeFormula } from '../inline/close-inline-syntax';
import { MAX_FORMULA_LENGTH, matchFormula } from '../inline/formula';
import { hasTexSyntax } from '../inline/formula-heuristics';
import { findVerbatimSpans } from '../inline/verbatim-spans';
import { LIST_MARKER, matchContainers } from './containers';
import { addParagraphLine, closeLeaf } from './leaves';
import type { Line } from './line';
import type { FormulaCandidate, ParserState } from './state';

/** Adds `line` to the candidate formula. Returns `true` if it closed the formula and was consumed. */
export function continueFormula(state: ParserState, line: Line): boolean {
  const { formula } = state;
  if (!formula) return false;
  state.formula = undefined;
  const { depth, rest } = matchContainers(formula.stateBefore, line);
  const text = `${formula.text}\n${rest.content}`;
  const isLazy = depth < formula.stateBefore.ancestors.length;
  if (text.length > MAX_FORMULA_LENGTH || isInterrupted(formula, rest.content, isLazy)) {
    return false;
  }

  if (!rest.content.includes(formula.closer)) {
    state.formula = { ...formula, text };
    return false;
  }
  const match = matchFormula(text, formula.start);
  if (!match || match.missingCloser) return false;
  Object.assign(state, formula.stateBefore);
  addParagraphLine(state, text);
  // Otherwise a following `---` would make it a heading, and `2.` could not start a list.
  if (text.trimEnd() === match.source && !hasUnclosedFormula(state)) closeLeaf(state);
  return true;
}

/** At the end of the text, makes an unclosed formula literal, so that it is rendered as written. */
export function escapeUnclosedFormula(state: ParserState, isStreaming: boolean): void {
  if (!state.formula) return;
  const { stateBefore, text, start } = state.formula;
  const match = matchFormula(text, start);
  const isTruncatedBlock = (start === 0 || text.includes('\n')) && hasTexSyntax(match?.tex ?? '');
  if (!match || !(isStreaming || isTruncatedBlock)) return;
  Object.assign(state, stateBefore);
  addParagraphLine(state, escapeFormula(text.trimEnd(), start));
}

/** An environment may be inside a `\(` or `$` that an earlier line of the paragraph opened. */
function hasUnclosedFormula({ leaf }: ParserState): boolean {
  const text = leaf?.type === 'paragraph' ? leaf.lines.join('\n') : '';
  return !!findVerbatimSpans(text, 'all').at(-1)?.formula?.missingCloser;
}

function isInterrupted(formula: FormulaCandidate, content: string, isLazy: boolean): boolean {
  if (content) {
    // After `- Price: $$`, a marker starts the next item. After an unindented `$$`, it is a sign.
    const startsItem = isLazy && formula.start > 0 && LIST_MARKER.test(content);
    return startsItem || /^(?:```|~~~|#+ )/.test(content);
  }
  // A blank line is allowed only directly after the opening delimiter or after a line of TeX.
  const lastLine = formula.text.slice(formula.text.lastIndexOf('\n') + 1);
  return formula.start > 0 || !(formula.text.trim().length === 2 || hasTexSyntax(lastLine));
}
