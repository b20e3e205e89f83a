import { createChunkedContent } from '../dom/chunked-content';
import { createReactiveContent } from '../dom/reactive-content';
import { createElement, type VirtualElement } from '../dom/virtual-node';
import { CHUNK_SIZE, type Chunk, type ChunkedList } from '../parse/model/chunked-list';
import type { Block, List, ListItem } from '../parse/model/nodes';
import { renderCodeBlock } from './code-block';
import { renderCached, type RenderContext } from './context';
import { renderInlineSource } from './inlines';
import { renderTable } from './table';

export function renderBlocks(
  context: RenderContext,
  blocks: ChunkedList<Block>,
  leadingElement?: VirtualElement,
): VirtualElement['content'] {
  const renderChunk = (chunk: Chunk<Block>): VirtualElement => renderBlockChunk(context, chunk);
  return createChunkedContent(blocks, { renderChunk, leadingElement });
}

export function renderBlockChunk(
  context: RenderContext,
  { items, index }: Chunk<Block>,
): VirtualElement {
  return createElement(
    'div',
    { class: index ? 'ts-blocks ts-later-chunk' : 'ts-blocks ts-first-chunk' },
    items.map((block) => renderCached(context, block, renderBlock)),
  );
}

function renderBlock(context: RenderContext, block: Block): VirtualElement {
  switch (block.type) {
    case 'paragraph': {
      const className = block.isContinuation ? 'ts-continuation' : undefined;
      const content = renderInlineSource(context, block.source);
      return createElement('p', { class: className, dir: block.direction }, content);
    }
    case 'heading': {
      const attributes = {
        role: 'heading',
        'aria-level': String(block.level),
        dir: block.direction,
      };
      return createElement('div', attributes, renderInlineSource(context, block.source));
    }
    case 'quote':
      return createElement(
        'blockquote',
        { class: 'ts-aligned', dir: block.direction },
        renderBlocks(context, block.blocks),
      );
    case 'list':
      return renderList(context, block);
    case 'table':
      return renderTable(context, block);
    case 'code':
      return renderCodeBlock(context, block);
    case 'rule':
      return createElement('hr');
  }
}

/** Each chunk is a list element, for speed. The roles keep them one list for a screen reader. */
function renderList(context: RenderContext, { start, items, direction }: List): VirtualElement {
  const chunks = createChunkedContent(items, {
    renderChunk: (chunk) =>
      createElement(
        start === undefined ? 'ul' : 'ol',
        {
          role: 'none',
          class: chunk.index ? 'ts-later-chunk' : undefined,
          start: start === undefined ? undefined : String(start + chunk.index * CHUNK_SIZE),
        },
        chunk.items.map((item) => renderCached(context, item, renderItem)),
      ),
  });
  const itemCount = items ? items.index * CHUNK_SIZE + items.items.length : 0;
  const digitCount = start === undefined ? 1 : String(start + itemCount - 1).length;
  const list = createElement('div', { role: 'list', class: 'ts-aligned', dir: direction }, chunks);
  return digitCount > 1 ? { ...list, styles: { '--ts-digits': String(digitCount) } } : list;
}

function renderItem(context: RenderContext, { blocks, isChecked }: ListItem): VirtualElement {
  const isTask = isChecked !== undefined;
  const leadingElement = isTask ? renderCheckbox(context, isChecked) : undefined;
  return createElement(
    'li',
    { role: 'listitem', class: isTask ? 'ts-task' : undefined },
    renderBlocks(context, blocks, leadingElement),
  );
}

const CHECKBOX_CACHE_KEYS = { checked: {}, unchecked: {} };

/** The element is cached, since a different leading element renders all of an item's chunks again. */
function renderCheckbox(context: RenderContext, isChecked: boolean): VirtualElement {
  return renderCached(context, CHECKBOX_CACHE_KEYS[isChecked ? 'checked' : 'unchecked'], () => {
    const content = createReactiveContent(context.injector, () => [
      createElement('input', {
        type: 'checkbox',
        disabled: '',
        checked: isChecked ? '' : undefined,
        'aria-label': isChecked ? context.labels().taskDone : context.labels().taskOpen,
      }),
    ]);
    return createElement('span', { class: 'ts-checkbox' }, content);
  });
}
