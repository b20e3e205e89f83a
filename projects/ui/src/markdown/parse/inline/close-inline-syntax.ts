import { findVerbatimSpans, replaceSpans } from './verbatim-spans';

/** An escape, a run of emphasis delimiters, or a bracket with the destination that follows it. */
const SYNTAX = /\\[^]|\*+|_+|~+|!?\[|\](?:\([^)]*\)?)?/g;

/** The start of an entity, a `<br>` or a citation. */
const INCOMPLETE_TOKEN = /(?:&#?\w{0,31}|<(?:br? ?\/?)?|\[[\d, ]{0,20}|\[\^[\w-]{0,40})$/i;

/** The start of a delimiter run or of an escape. */
const AMBIGUOUS_END = /[\s*_~`\\]/;

/** An image in a link. Each unclosed bracket costs another pass. */
const MAX_UNCLOSED_LINKS = 2;

const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const CJK = /[\u2e80-\ud7ff]/;

/**
 * Rewrites the end of streaming text so that incomplete syntax is not rendered. It closes emphasis
 * and code, reduces an incomplete link to its text, removes an incomplete image, and escapes an
 * incomplete formula.
 */
export function closeInlineSyntax(source: string, maxLinks = MAX_UNCLOSED_LINKS): string {
  const text = trimAmbiguousEnd(source.replace(INCOMPLETE_TOKEN, ''));
  const spans = findVerbatimSpans(text, 'all');
  const masked = replaceSpans(text, spans, ({ length }) => '.'.repeat(length));
  const delimiters: string[] = [];
  const brackets: RegExpExecArray[] = [];

  for (const match of masked.matchAll(SYNTAX)) {
    const { 0: syntax, index } = match;
    const end = index + syntax.length;
    if (syntax.startsWith(']')) {
      const opener = brackets.pop();
      const isIncomplete = end === text.length && !syntax.endsWith(')');
      if (opener && isIncomplete && !isCitation(text.slice(opener.index))) {
        return closeInlineSyntax(removeLink(text, opener, index), maxLinks - 1);
      }
    } else if (syntax.endsWith('[') && !syntax.startsWith('\\')) {
      if (maxLinks) brackets.push(match);
    } else if (!syntax.startsWith('\\')) {
      trackDelimiters(delimiters, syntax, masked[index - 1] ?? ' ', masked[end] ?? ' ');
    }
  }
  const [opener] = brackets;
  if (opener) return closeInlineSyntax(removeLink(text, opener, text.length), maxLinks - 1);

  const { start = 0, formula, missingCloser = '' } = spans.at(-1) ?? {};
  const closedText = formula && missingCloser ? escapeFormula(text, start) : text + missingCloser;
  return closedText + delimiters.reverse().join('');
}

/**
 * Makes `text` literal from `start` on. A backslash would form `\(` and `\[`, so it uses entities.
 * It is idempotent, since a display formula may have been escaped at the block level.
 */
export function escapeFormula(text: string, start: number): string {
  const formula = text
    .slice(start)
    .replace(/[$*<[\\\]_`~]|&(?!#\d+;)/g, (char) => `&#${char.charCodeAt(0)};`);
  return text.slice(0, start) + formula;
}

function isCitation(text: string): boolean {
  return /^\[(?:[\d, ]+|\^[^\s\]]+)\]$/.test(text);
}

function trimAmbiguousEnd(text: string): string {
  let end = text.length;
  while (end > 0 && AMBIGUOUS_END.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function removeLink(text: string, opener: RegExpExecArray, labelEnd: number): string {
  const label = opener[0] === '[' ? text.slice(opener.index + 1, labelEnd) : '';
  return text.slice(0, opener.index) + label;
}

/** Updates the stack of open delimiters. `2*3`, `snake_case` and `~5` open nothing. */
function trackDelimiters(stack: string[], run: string, before: string, after: string): void {
  const delimiter = run.charAt(0);
  const canClose = /\S/.test(before) && !(delimiter === '_' && WORD_CHARACTER.test(after));
  if (canClose && stack.at(-1) === delimiter) {
    for (let count = run.length; count > 0 && stack.at(-1) === delimiter; count--) stack.pop();
    return;
  }
  const isInsideWord =
    WORD_CHARACTER.test(before) && run !== '**' && !(delimiter !== '_' && CJK.test(before));
  if (/\S/.test(after) && !isInsideWord && run !== '~' && run.length <= 3) {
    stack.push(...run.split(''));
  }
}
