import { createChunkedContent } from '../dom/chunked-content';
import { createReactiveContent } from '../dom/reactive-content';
import { createElement, type VirtualElement } from '../dom/virtual-node';
import type { Row, Table } from '../parse/model/nodes';
import { renderCached, type RenderContext } from './context';
import { renderInlineSource } from './inlines';

/** A table with more chunks of rows gets columns of equal width. */
const MAX_AUTO_LAYOUT_CHUNKS = 4;

/** Renders a table that scrolls horizontally, also by keyboard, if it is wider than its message. */
export function renderTable(context: RenderContext, table: Table): VirtualElement {
  const { alignments, direction, header, rows } = table;
  const renderRow = (row: Row, tag: 'th' | 'td'): VirtualElement => {
    const scope = tag === 'th' ? 'col' : undefined;
    const cells = row.map(({ source, direction: dir }, index) =>
      createElement(
        tag,
        { scope, dir, 'data-align': alignments[index] },
        renderInlineSource(context, source),
      ),
    );
    return createElement('tr', {}, cells);
  };
  const sections = createChunkedContent(rows, {
    leadingElement: renderCached(context, header, () =>
      createElement('thead', {}, [renderRow(header, 'th')]),
    ),
    renderChunk: ({ items }) =>
      createElement(
        'tbody',
        {},
        items.map((row) => renderCached(context, row, () => renderRow(row, 'td'))),
      ),
  });
  const className = rows && rows.index >= MAX_AUTO_LAYOUT_CHUNKS ? 'ts-long-table' : undefined;
  const element = {
    ...createElement('table', { class: className }, sections),
    styles: { '--ts-columns': String(header.length) },
  };
  return createElement(
    'div',
    { class: 'ts-aligned', dir: direction },
    createReactiveContent(context.injector, () => [
      createElement(
        'ts-table',
        { role: 'group', tabindex: '0', 'aria-label': context.labels().table },
        [element],
      ),
    ]),
  );
}
