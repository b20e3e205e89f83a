import { computed } from '@angular/core';
import type { CodeSpan } from '../../config/chat-ui';
import { createChunkedContent } from '../dom/chunked-content';
import { createReactiveContent } from '../dom/reactive-content';
import { createElement, type VirtualElement, type VirtualNode } from '../dom/virtual-node';
import { getChunks, type Chunk } from '../parse/model/chunked-list';
import type { Code } from '../parse/model/nodes';
import type { RenderContext } from './context';

/** Highlighting more chunks in one call would block the page. */
const MAX_CHUNKS_PER_CALL = 16;

/**
 * Renders a `<code>` for each chunk of lines. While the fence streams, each is highlighted alone.
 * After that they are highlighted together, since a comment or a string may span two chunks.
 */
export function renderCodeLines(context: RenderContext, code: Code): VirtualElement['content'] {
  const { language, lines, isStreaming } = code;
  const renderChunk = (
    chunk: Chunk<string>,
    getSpans?: () => CodeSpan[] | undefined,
  ): VirtualElement =>
    createElement(
      'code',
      {},
      createReactiveContent(context.injector, () => {
        const text = joinLines(chunk);
        const spans = getSpans?.() ?? highlightCode(context, text, language) ?? [{ text }];
        return spans.map(renderSpan);
      }),
    );
  if (isStreaming || !lines?.index || lines.index >= MAX_CHUNKS_PER_CALL) {
    return createChunkedContent(lines, { renderChunk: (chunk) => renderChunk(chunk) });
  }

  const chunks = getChunks(lines);
  const spansByChunk = computed(() => {
    const texts = chunks.map(joinLines);
    const spans = highlightCode(context, texts.join(''), language);
    return spans && partitionSpans(spans, texts);
  });
  return chunks.map((chunk) => renderChunk(chunk, () => spansByChunk()?.[chunk.index]));
}

function joinLines({ items }: Chunk<string>): string {
  return `${items.join('\n')}\n`;
}

function highlightCode(
  context: RenderContext,
  text: string,
  language: string,
): readonly CodeSpan[] | undefined {
  try {
    return context.highlight(text, language);
  } catch {
    // The agent chooses the language, and most highlighters throw for an unknown one.
    return undefined;
  }
}

/** Splits `spans` at the boundaries between `texts`. The last partition takes any excess. */
function partitionSpans(spans: readonly CodeSpan[], texts: readonly string[]): CodeSpan[][] {
  const partitions = texts.map((): CodeSpan[] => []);
  let index = 0;
  let usedLength = 0;
  for (const span of spans) {
    for (let { text } = span; text;) {
      const capacity = index < texts.length - 1 ? (texts[index]?.length ?? 0) : Infinity;
      const piece = text.slice(0, capacity - usedLength);
      partitions[index]?.push({ ...span, text: piece });
      text = text.slice(piece.length);
      usedLength += piece.length;
      if (usedLength === capacity) [index, usedLength] = [index + 1, 0];
    }
  }
  return partitions;
}

function renderSpan({ text, className, color }: CodeSpan): VirtualNode {
  if (!className && !color) return text;
  const span = createElement('span', { class: className }, [text]);
  return color ? { ...span, styles: { color } } : span;
}
