import { createChunkedContent } from '../dom/chunked-content';
import { createReactiveContent } from '../dom/reactive-content';
import { createElement, type VirtualElement, type VirtualNode } from '../dom/virtual-node';
import type { NumberedFootnote } from '../parse/definitions';
import type { Chunk } from '../parse/model/chunked-list';
import type { Footnote } from '../parse/model/nodes';
import { renderBlocks } from './blocks';
import { renderCached, type RenderContext } from './context';

/** Streaming footnotes are in source order, with their labels. After that they are numbered. */
export function renderFootnotes(
  context: RenderContext,
  footnotes: Chunk<Footnote>,
): VirtualElement {
  const content = createReactiveContent(context.injector, () => {
    const numbered = context.definitions()?.footnotes;
    const attributes = { role: 'list', 'aria-label': context.labels().footnotes };
    if (numbered) {
      const items = Array.from(numbered.values(), (note) => renderNumberedFootnote(context, note));
      return [createElement('div', attributes, [createElement('div', {}, items)])];
    }
    const chunks = createChunkedContent(footnotes, {
      renderChunk: ({ items }) =>
        createElement(
          'div',
          {},
          items.map((note) =>
            renderCached(context, note, () => renderFootnote(context, note, note.label)),
          ),
        ),
    });
    return [createElement('div', attributes, chunks)];
  });
  return createElement('div', { class: 'ts-footnotes' }, content);
}

/**
 * Moves the focus between a reference and its footnote. They are buttons and not `#` links, which
 * an application's `<base>` and router would treat as a navigation.
 */
export function focusFootnoteTarget(host: Element, clicked: Element): void {
  const { footnoteReference, footnote } = clicked.closest('button')?.dataset ?? {};
  const selector = footnoteReference
    ? `[data-footnote="${footnoteReference}"]`
    : footnote && `[data-footnote-reference="${footnote}"]`;
  if (selector) host.querySelector<HTMLElement>(selector)?.focus();
}

function renderNumberedFootnote(
  context: RenderContext,
  footnote: NumberedFootnote,
): VirtualElement {
  const number = String(footnote.number);
  const attributes = {
    type: 'button',
    'data-footnote': number,
    'aria-label': context.labels().backToReference(footnote.number),
  };
  return renderFootnote(context, footnote, createElement('button', attributes, [number]));
}

function renderFootnote(
  context: RenderContext,
  { blocks }: Footnote,
  marker: VirtualNode,
): VirtualElement {
  const firstBlock = blocks?.items[0];
  const dir = firstBlock && 'direction' in firstBlock ? firstBlock.direction : undefined;
  return createElement('div', { role: 'listitem', dir }, [
    createElement('span', {}, [marker]),
    createElement('div', {}, renderBlocks(context, blocks)),
  ]);
}
