/* markdown-it's inline tokenizer, with rules for the syntax that models add to CommonMark. */
import createMarkdownIt, { type MarkdownIt, type StateInline } from 'markdown-it';
import { matchBareUrl } from './autolink';
import { matchFormula } from './formula';

type Rule = (state: StateInline, isSilent: boolean) => boolean;

/** Limits the nesting of links, emphasis, quotes and lists. Deeper syntax is rendered as text. */
export const MAX_DEPTH = 20;

const TEXT_END = /[\n!$&*<[\\\]_`~]|https?:\/\/|www\./gi;
const CJK =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\u3000-\u303f\uff00-\uffef]/u;

let tokenizer: MarkdownIt | undefined;

export function getTokenizer(): MarkdownIt {
  return (tokenizer ??= createTokenizer());
}

function createTokenizer(): MarkdownIt {
  const markdownIt = createMarkdownIt({ maxNesting: MAX_DEPTH });
  // The renderer applies the URL policy, and its URL parser does the encoding.
  markdownIt.validateLink = () => true;
  markdownIt.normalizeLink = markdownIt.normalizeLinkText = (url) => url;

  const { inline } = markdownIt;
  inline.ruler.at('text', tokenizeText);
  inline.ruler.at('linkify', tokenizeBareUrl);
  inline.ruler.before('escape', 'formula', tokenizeFormula);
  // A table cell has no other way to break a line. Every other tag is text.
  inline.ruler.at('html_inline', createPatternRule('hardbreak', /<br ?\/?>\n?/iy));
  inline.ruler.push('footnote', createPatternRule('footnote', /\[\^([^\s[\]]{1,100})\]/y));
  inline.ruler.push('citation', createPatternRule('citation', /\[(\d{1,4}(?:, ?\d{1,4})*)\]/y));

  inline.State = class extends inline.State {
    /** CommonMark needs a space after `**注意：**`, and CJK scripts have none. */
    override scanDelims(
      start: number,
      canSplitWord: boolean,
    ): ReturnType<StateInline['scanDelims']> {
      const run = super.scanDelims(start, canSplitWord);
      const end = start + run.length;
      // Two code units on each side, for characters outside the Basic Multilingual Plane.
      const before = Array.from(this.src.slice(Math.max(start - 2, 0), start)).at(-1) ?? ' ';
      const [after = ' '] = this.src.slice(end, Math.min(end + 2, this.posMax));
      if (!canSplitWord || !CJK.test(before + after)) return run;
      return { length: run.length, can_open: /\S/.test(after), can_close: /\S/.test(before) };
    }
  };
  return markdownIt;
}

/** Replaces the built-in rule, which does not stop where a bare URL starts. */
function tokenizeText(state: StateInline, isSilent: boolean): boolean {
  TEXT_END.lastIndex = state.pos;
  const end = Math.min(TEXT_END.exec(state.src)?.index ?? Infinity, state.posMax);
  if (end === state.pos) return false;
  if (!isSilent) state.pending += state.src.slice(state.pos, end);
  state.pos = end;
  return true;
}

function tokenizeBareUrl(state: StateInline, isSilent: boolean): boolean {
  const url = isSilent || state.linkLevel ? undefined : matchBareUrl(state.src, state.pos);
  if (!url) return false;
  state.push('link_open', 'a', 1).attrSet('href', /^www/i.test(url) ? `http://${url}` : url);
  state.push('text', '', 0).content = url;
  state.push('link_close', 'a', -1);
  state.pos += url.length;
  return true;
}

function tokenizeFormula(state: StateInline, isSilent: boolean): boolean {
  const formula = matchFormula(state.src, state.pos);
  if (!formula || formula.missingCloser) return false;
  if (state.pos + formula.source.length > state.posMax) return false;
  if (!isSilent) state.push('formula', '', 0).meta = { formula };
  state.pos += formula.source.length;
  return true;
}

/** Creates a rule that emits one token of `type`, whose content is the first group of `pattern`. */
function createPatternRule(type: string, pattern: RegExp): Rule {
  return (state, isSilent) => {
    // A silent match at `[` would count as a nested link, and invalidate `[[1]](url)`.
    if (isSilent || (state.linkLevel && type !== 'hardbreak')) return false;
    pattern.lastIndex = state.pos;
    const match = pattern.exec(state.src);
    if (!match) return false;
    state.push(type, '', 0).content = match[1] ?? '';
    state.pos += match[0].length;
    return true;
  };
}
