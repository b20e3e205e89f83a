import type { Env, Token } from 'markdown-it';
import type { Formula, Inline } from '../model/nodes';
import { linkEmailAddresses } from './autolink';
import { MAX_DEPTH, getTokenizer } from './tokenizer';

/** Link definitions by normalized label. */
export type LinkDefinitions = Env['references'];

/** Limits the total length of the URLs that references expand to, per character of source. */
const MAX_REFERENCE_EXPANSION = 256;

export function parseInlines(source: string, references?: LinkDefinitions): Inline[] {
  const tokenizer = getTokenizer();
  const tokens: Token[] = [];
  const referenceBudget = source.length * MAX_REFERENCE_EXPANSION;
  tokenizer.inline.parse(source, tokenizer, { references, referenceBudget }, tokens);
  const inlines = toInlines(tokens);
  return source.includes('@') ? addEmailLinks(inlines) : inlines;
}

/** Returns the text of `inlines` without their syntax. */
export function getInlineText(inlines: readonly Inline[]): string {
  return inlines
    .map((inline) => {
      if ('children' in inline) return getInlineText(inline.children);
      switch (inline.type) {
        case 'break':
          return '\n';
        case 'image':
          return inline.alt;
        case 'formula':
          return inline.tex.trim();
        case 'citation':
          return `[${inline.text}]`;
        case 'footnote-reference':
          return `[${inline.label}]`;
        default:
          return inline.text;
      }
    })
    .join('');
}

/** Converts a flat sequence of opening and closing tokens to a tree. */
function toInlines(tokens: readonly Token[]): Inline[] {
  const root: Inline[] = [];
  const ancestors: Inline[][] = [];
  let siblings = root;
  for (const token of tokens) {
    if (token.nesting === 0) appendInline(siblings, toLeaf(token));
    else if (token.nesting < 0) {
      siblings = ancestors.pop() ?? root;
      if (ancestors.length >= MAX_DEPTH) appendInline(siblings, toText(token.markup));
    } else if (ancestors.push(siblings) > MAX_DEPTH) appendInline(siblings, toText(token.markup));
    else {
      const children: Inline[] = [];
      siblings.push(toParent(token, children));
      siblings = children;
    }
  }
  return root;
}

function appendInline(siblings: Inline[], inline: Inline): void {
  const last = siblings.at(-1);
  if (inline.type !== 'text') siblings.push(inline);
  else if (last?.type === 'text') siblings[siblings.length - 1] = toText(last.text + inline.text);
  else if (inline.text) siblings.push(inline);
}

function toText(text: string): Inline {
  return { type: 'text', text };
}

function toParent(token: Token, children: readonly Inline[]): Inline {
  if (token.tag === 'a') return { type: 'link', ...getTarget(token, 'href'), children };
  return { type: token.tag === 'em' || token.tag === 'strong' ? token.tag : 'del', children };
}

function toLeaf(token: Token): Inline {
  switch (token.type) {
    case 'code_inline':
      return { type: 'code', text: token.content };
    case 'softbreak':
      return toText('\n');
    case 'hardbreak':
      return { type: 'break' };
    case 'image': {
      const alt = getInlineText(toInlines(token.children ?? []));
      return { type: 'image', ...getTarget(token, 'src'), alt };
    }
    case 'formula':
      return token.meta?.['formula'] as Formula;
    case 'footnote':
      return { type: 'footnote-reference', label: token.content };
    case 'citation':
      return { type: 'citation', text: token.content };
    default:
      return toText(token.content);
  }
}

function getTarget(token: Token, attribute: string): { url: string; title: string | undefined } {
  return { url: String(token.attrGet(attribute)), title: token.attrGet('title')?.toString() };
}

/** Runs after emphasis is resolved, since an address may contain `_`. */
function addEmailLinks(inlines: readonly Inline[]): Inline[] {
  return inlines.flatMap((inline) => {
    if (inline.type === 'text') return linkEmailAddresses(inline.text);
    const isEmphasis = 'children' in inline && inline.type !== 'link';
    return isEmphasis ? { ...inline, children: addEmailLinks(inline.children) } : inline;
  });
}
