import type { Chunk, ChunkedList } from '../parse/model/chunked-list';
import { createChunkedContent } from './chunked-content';
import { createElement, type ControlledContent, type VirtualElement } from './virtual-node';

const CHUNKS_PER_GROUP = 4;

/** Each group, by its last chunk. A finished group thereby keeps its identity. */
const groups = new WeakMap<Chunk<unknown>, Chunk<Chunk<unknown>>>();

/** Renders chunks in groups, since the browser visits every sibling of a changed element. */
export function createGroupedContent<T>(
  list: ChunkedList<T>,
  renderChunk: (chunk: Chunk<T>) => VirtualElement,
  onGroupFinished: (element: Element) => void,
): ControlledContent {
  return createChunkedContent(list && getGroup(list), {
    onChunkFinished: onGroupFinished,
    renderChunk: ({ items: [lastChunk], index }) => {
      const content = createChunkedContent(lastChunk, {
        renderChunk,
        startIndex: index * CHUNKS_PER_GROUP,
      });
      return createElement('div', { class: 'ts-group' }, content);
    },
  });
}

/** Returns a list of groups, whose only item is their last chunk. */
function getGroup<T>(lastChunk: Chunk<T>): Chunk<Chunk<T>> {
  const index = Math.floor(lastChunk.index / CHUNKS_PER_GROUP);
  const group = groups.get(lastChunk) ?? {
    items: [lastChunk],
    index,
    get previous() {
      let chunk: ChunkedList<T> = lastChunk;
      while (chunk && chunk.index >= index * CHUNKS_PER_GROUP) chunk = chunk.previous;
      return chunk && getGroup(chunk);
    },
  };
  groups.set(lastChunk, group);
  return group as Chunk<Chunk<T>>;
}
