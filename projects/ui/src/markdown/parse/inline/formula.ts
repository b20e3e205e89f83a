/* Finds the extent of a formula. */
import type { Formula } from '../model/nodes';
import { isBracketFormula, isDollarFormula, isDoubleDollarFormula } from './formula-heuristics';

export const MAX_FORMULA_LENGTH = 8000;

export interface FormulaMatch extends Formula {
  /** The closing delimiter if the text ends before it, else `undefined`. */
  readonly missingCloser: string | undefined;
}

interface Delimiters {
  readonly opener: string;
  readonly closer: string;
  readonly isDisplay: boolean;
  /**
   * Captures the TeX and the closer. It stops at the next opener, so that unclosed formulas take
   * linear time.
   */
  readonly pattern: RegExp;
  /** Receives the characters around the delimiters. `after` is `undefined` for an unclosed formula. */
  readonly isFormula: (tex: string, before: string, after: string | undefined) => boolean;
}

const DELIMITERS: readonly Delimiters[] = [
  {
    opener: '$$',
    closer: '$$',
    isDisplay: true,
    pattern: /\$\$(?!\$)((?:[^$\\]|\\[^]|\$(?!\$)){0,8000})(?:(\$\$)(?!\$)|\\?$)/y,
    isFormula: isDoubleDollarFormula,
  },
  {
    opener: '$',
    closer: '$',
    isDisplay: false,
    // Only an environment may span lines.
    pattern:
      /\$((?=[^$\n]{0,200}\\begin\{)(?:[^$\\`]|\\[^]){0,8000}|(?:[^$\\`\n]|\\.){0,8000})(?:(\$)|\\?$)/y,
    isFormula: isDollarFormula,
  },
  {
    opener: '\\[',
    closer: '\\]',
    isDisplay: true,
    pattern: /\\\[((?:[^\\]|\\[^[\]]){0,8000})(?:(\\\])|\\?$)/y,
    isFormula: isBracketFormula,
  },
  {
    opener: '\\(',
    closer: '\\)',
    isDisplay: false,
    pattern: /\\\(((?:[^\\]|\\[^()]){0,8000})(?:(\\\))|\\?$)/y,
    isFormula: () => true,
  },
];

/** A math environment at the start of a line, unless a sentence about it follows. */
const ENVIRONMENT =
  /(?<![^\n])\\begin(\{(?:equation|align(?:ed)?(?:at)?|gather(?:ed)?|multline|split|cases|array|[pbBvV]?matrix)\*?\})(?! [a-z]{2,} [a-z])(?:(?!\\(?:begin|end)\1)[^]){0,8000}(?:(\\end\1)|$)/y;

/** Matches a formula that starts at `index`, whether or not it is closed. */
export function matchFormula(text: string, index: number): FormulaMatch | undefined {
  const delimiters = DELIMITERS.find(({ opener }) => text.startsWith(opener, index));
  if (!delimiters) return matchEnvironment(text, index);
  const { pattern, isDisplay, isFormula } = delimiters;
  pattern.lastIndex = index;
  const [source, tex = '', closer] = pattern.exec(text) ?? [];
  if (!source || (closer && !tex.trim())) return undefined;

  const after = closer && text.charAt(index + source.length);
  if (!isFormula(tex, text.charAt(index - 1), after)) return undefined;
  const missingCloser = closer ? undefined : delimiters.closer;
  return { type: 'formula', tex, source, isDisplay, missingCloser };
}

function matchEnvironment(text: string, index: number): FormulaMatch | undefined {
  ENVIRONMENT.lastIndex = index;
  const [source, argument = '', closer] = ENVIRONMENT.exec(text) ?? [];
  if (!source) return undefined;
  const missingCloser = closer ? undefined : `\\end${argument}`;
  return { type: 'formula', tex: source, source, isDisplay: true, missingCloser };
}
