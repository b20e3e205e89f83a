import { getChunks, type Chunk, type ChunkedList } from '../parse/model/chunked-list';
import type { ControlledContent, Controller, Patcher, VirtualElement } from './virtual-node';

export interface ChunkedContentOptions<T> {
  readonly renderChunk: (chunk: Chunk<T>) => VirtualElement;
  /** The index of the first chunk to render. Default: 0. */
  readonly startIndex?: number;
  /** An element before the chunks, such as a table's header. */
  readonly leadingElement?: VirtualElement | undefined;
  /** Called once for each chunk's element when a later chunk is added. */
  readonly onChunkFinished?: (element: Element) => void;
}

/** Renders one element per chunk. An update visits only the chunks that changed. */
export function createChunkedContent<T>(
  list: ChunkedList<T>,
  options: ChunkedContentOptions<T>,
): ControlledContent {
  const content: ControlledContent<ChunkedInput<T>> = {
    key: ChunkController,
    input: { list, ...options },
    createController: (element, patcher) => new ChunkController(element, patcher),
  };
  return content;
}

interface ChunkedInput<T> extends ChunkedContentOptions<T> {
  readonly list: ChunkedList<T>;
}

class ChunkController<T> implements Controller<ChunkedInput<T>> {
  readonly #parent: Element;
  readonly #patcher: Patcher;
  readonly #rendered: { readonly chunk: Chunk<T>; readonly element: Element }[] = [];
  #leadingElement: VirtualElement | undefined;

  constructor(parent: Element, patcher: Patcher) {
    this.#parent = parent;
    this.#patcher = patcher;
  }

  update(input: ChunkedInput<T>): void {
    const { list, renderChunk, startIndex = 0, leadingElement, onChunkFinished } = input;
    const rendered = this.#rendered;
    const previousCount = rendered.length;
    if (leadingElement !== this.#leadingElement) rendered.length = 0;
    this.#leadingElement = leadingElement;

    const chunks = getChunks(
      list,
      (chunk) => chunk.index < startIndex || rendered[chunk.index - startIndex]?.chunk === chunk,
    );
    rendered.length = (list ? list.index + 1 - startIndex : 0) - chunks.length;
    const previous = rendered.at(-1)?.element;
    const nodes = chunks.map(renderChunk);
    if (leadingElement && !previous) nodes.unshift(leadingElement);
    const elements = this.#patcher
      .patchChildren(this.#parent, nodes, previous)
      .slice(nodes.length - chunks.length);

    for (const [index, chunk] of chunks.entries()) {
      rendered.push({ chunk, element: elements[index] as Element });
    }
    for (const { element } of rendered.slice(Math.max(previousCount - 1, 0), -1)) {
      onChunkFinished?.(element);
    }
  }
}
