import { createReactiveContent } from '../dom/reactive-content';
import { createElement, type VirtualElement, type VirtualNode } from '../dom/virtual-node';
import { parseInlines } from '../parse/inline/parse-inlines';
import type { Formula, Inline } from '../parse/model/nodes';
import type { RenderContext } from './context';

/** References, images and formulas read signals, and each contains one of these. */
const REACTIVE_SYNTAX = /[[$]|\\\(|\\begin/;

/** An inline formula with more characters of TeX may be wider than a phone. */
const LONG_FORMULA_LENGTH = 30;

const EXTERNAL_LINK = { target: '_blank', rel: 'noopener noreferrer' };

export function renderInlineSource(
  context: RenderContext,
  source: string,
): VirtualElement['content'] {
  if (!REACTIVE_SYNTAX.test(source)) return renderInlines(context, parseInlines(source));
  return createReactiveContent(context.injector, () => {
    // An inline link needs no definition, so most text is not rendered again when streaming ends.
    const links = /\](?!\([^\s()]*\))/.test(source) ? context.definitions()?.links : undefined;
    return renderInlines(context, parseInlines(source, links));
  });
}

function renderInlines(context: RenderContext, inlines: readonly Inline[]): VirtualNode[] {
  const nodes: VirtualNode[] = [];
  for (const [index, inline] of inlines.entries()) {
    const rendered =
      inline.type === 'text'
        ? trimAroundDisplayFormulas(inline.text, inlines[index - 1], inlines[index + 1])
        : renderInline(context, inline);
    // Adjacent text is one node, as it is after a browser has parsed server-rendered HTML.
    for (const node of Array.isArray(rendered) ? rendered : [rendered]) {
      const last = nodes.at(-1);
      if (typeof node === 'string' && typeof last === 'string') {
        nodes[nodes.length - 1] = last + node;
      } else if (node) nodes.push(node);
    }
  }
  return nodes;
}

function renderInline(context: RenderContext, inline: Inline): VirtualNode | VirtualNode[] {
  switch (inline.type) {
    case 'text':
      return inline.text;
    case 'code':
      return createElement('code', {}, [inline.text]);
    case 'strong':
    case 'em':
    case 'del':
      return createElement(inline.type, {}, renderInlines(context, inline.children));
    case 'break':
      return createElement('br');
    case 'link': {
      const href = context.urlPolicy.sanitizeLinkUrl(inline.url);
      const children = renderInlines(context, inline.children);
      if (!href) return children;
      return createElement('a', { ...EXTERNAL_LINK, href, title: inline.title }, children);
    }
    case 'image': {
      const { url, alt, title } = inline;
      const src = context.urlPolicy.sanitizeImageUrl(url);
      return src
        ? createElement('img', { referrerpolicy: 'no-referrer', alt, title, src })
        : createElement('span', { class: 'ts-blocked-image' }, [
            context.labels().blockedImage(alt),
          ]);
    }
    case 'formula':
      return renderFormula(context, inline);
    case 'footnote-reference':
      return renderFootnoteReference(context, inline.label);
    case 'citation':
      return renderCitation(context, inline.text);
  }
}

/** A display formula is on its own line, so a line break next to it would add an empty one. */
function trimAroundDisplayFormulas(text: string, previous?: Inline, next?: Inline): string {
  const trimmed = previous?.type === 'formula' && previous.isDisplay ? text.trimStart() : text;
  return next?.type === 'formula' && next.isDisplay ? trimmed.trimEnd() : trimmed;
}

export function renderFormula(context: RenderContext, formula: Formula): VirtualElement {
  const attributes = formula.isDisplay
    ? { class: 'ts-math ts-math-display', tabindex: '0' }
    : { class: formula.tex.length > LONG_FORMULA_LENGTH ? 'ts-math ts-math-long' : 'ts-math' };
  return createElement(
    'span',
    { ...attributes, 'data-source': formula.source },
    context.typeset(formula) ?? [formula.source],
  );
}

function renderFootnoteReference(context: RenderContext, label: string): VirtualNode {
  const definitions = context.definitions();
  // Definitions usually come last, so a streaming reference shows its label.
  if (!definitions && /^[\w-]+$/.test(label)) return createElement('sup', {}, [label]);
  const number = definitions?.footnotes.get(label.toLowerCase())?.number;
  if (!number) return `[^${label}]`;
  const attributes = {
    type: 'button',
    'data-footnote-reference': String(number),
    'aria-label': context.labels().footnote(number),
  };
  return createElement('sup', {}, [createElement('button', attributes, [String(number)])]);
}

/** Links each number in `text` to the source at that position, counted from 1. */
function renderCitation(context: RenderContext, text: string): VirtualNode[] {
  const parts = text.split(/(\d+)/).map((part, index) => {
    const source = index % 2 ? context.sources()[Number(part) - 1] : undefined;
    const href = context.urlPolicy.sanitizeLinkUrl(source?.url);
    const attributes = { ...EXTERNAL_LINK, class: 'ts-citation', title: source?.title };
    return href ? createElement('a', { ...attributes, href }, [part]) : part;
  });
  return ['[', ...parts, ']'];
}
