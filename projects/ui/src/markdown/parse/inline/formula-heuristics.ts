/* Distinguishes TeX from prices, shell variables and escaped brackets. */

const TEX_SYNTAX = /\\[a-zA-Z]|[\^_={}+<>]/;
const WORD = /[a-zA-Z]{2}|[^\0-\u036f\u0370-\u03ff\u2000-\u2bff]/;

/** Two operands without an operator, as in `5 or 10`. */
const ADJACENT_OPERANDS = /\w\s+\w/;

/** What is written directly next to a word or a number: `H$_2$O`, `3$\times$4`, `p$<$0.05`. */
const AFFIX = /^(?:\\[a-zA-Z]|\^|_(?:[{\d]|[a-z]$)|[<>]$)/;

/** Bold text or a link between two prices. `f[x](y)` is not a link. */
const MARKDOWN_SYNTAX = /\*\*|\]\([^()]*[/.:#]/;

export function hasTexSyntax(text: string): boolean {
  return TEX_SYNTAX.test(text);
}

/** `\[1\]`, `\[x\]`, `\[sic\]`, `\[^1\]`, `\[first_name\]` and `a\[i+1\]` are escaped brackets. */
export function isBracketFormula(tex: string, before: string): boolean {
  if (/^\s|^$|\\[a-zA-Z]|=/.test(tex)) return true;
  if (/[a-zA-Z\d\]]/.test(before) || /^\^|[a-zA-Z]{4}/.test(tex)) return false;
  return hasTexSyntax(tex) || (/[a-z].|.[a-z]/i.test(tex) && !isProse(tex));
}

/** In `Price: $$, and the other one: $$`, both are price ranges. */
export function isDoubleDollarFormula(tex: string, before: string): boolean {
  return before !== '$' && (before === '' || before === '\n' || !/\s/.test(tex) || !isProse(tex));
}

/**
 * Extends Pandoc's rule: no whitespace inside the delimiters, and no digit after the closing one.
 *
 * @param after - The character after the closing delimiter, or `undefined` if there is none yet.
 */
export function isDollarFormula(tex: string, before: string, after: string | undefined): boolean {
  if (before === '$' || MARKDOWN_SYNTAX.test(tex)) return false;
  if (AFFIX.test(tex)) return true;
  // `US$5` and `state$`.
  if (/[a-zA-Z\d]/.test(before)) return false;
  if (/^\s/.test(tex)) return isPaddedFormula(tex, after);
  // `$5-$`, `$5 (in US$)` and `$5，或者 10$`.
  if (/^\d/.test(tex) && (/\d[-–/]$/.test(tex) || (isProse(tex) && /\W/.test(tex)))) return false;
  // While it is unclosed, `$HOME` is more likely a variable, and `$5` a price.
  if (after === undefined) return !/^[A-Z]{2}/.test(tex) && (!/^\d/.test(tex) || /\\\w/.test(tex));
  // `$5-$10`, `${a}${b}`, `$HOME/$USER` and `$(pwd)/$(date)`, but not `$n$th`.
  const opensVariable = /[a-zA-Z_(]/.test(after) && /[^a-zA-Z\d})\]]$|^[A-Z]{2}/.test(tex);
  return !/\s$/.test(tex) && !/[\d{]/.test(after) && !opensVariable;
}

/** `$ x $` and `$ b = 1 $`, but not `$ 5 a $ 10` or `$ 5 + tax = $ 6`. */
function isPaddedFormula(tex: string, after: string | undefined): boolean {
  if (after === undefined) return /\\[a-zA-Z]|[\^_=]/.test(tex);
  if (!/\s$/.test(tex) || /^\s+\d[^\\]*[-+*/=,]\s$/.test(tex)) return false;
  if (/\\[a-zA-Z]|[\^_=]/.test(tex)) return true;
  return /[a-z]/i.test(tex) && !/^\s+[\d.,]+\w\s+$/.test(tex) && isExpression(tex);
}

function isProse(text: string): boolean {
  return !hasTexSyntax(text) && WORD.test(text) && !(text.includes(' - ') && isExpression(text));
}

/** Whether `text` has only operators and short operands, as `2xy - 3` does. */
function isExpression(text: string): boolean {
  return (
    /^[\w\s()[\]|+\-*/<>!'.,]*$/.test(text) &&
    !/[a-zA-Z]{3}/.test(text) &&
    !ADJACENT_OPERANDS.test(text)
  );
}
