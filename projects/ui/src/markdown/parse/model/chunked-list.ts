/**
 * An immutable list, stored as its last chunk and a link to the chunks before it. Appending takes
 * constant time, and two versions of a list share every chunk up to their first difference.
 */
export type ChunkedList<T> = Chunk<T> | undefined;

export interface Chunk<T> {
  readonly items: readonly T[];
  /** The number of chunks before this one. */
  readonly index: number;
  readonly previous: ChunkedList<T>;
}

/** Items per chunk, for list items, table rows and lines. */
export const CHUNK_SIZE = 32;

export function appendItem<T>(list: ChunkedList<T>, item: T, chunkSize = CHUNK_SIZE): Chunk<T> {
  return list && list.items.length < chunkSize
    ? { ...list, items: [...list.items, item] }
    : { items: [item], index: list ? list.index + 1 : 0, previous: list };
}

export function replaceLastItem<T>(list: Chunk<T>, item: T): Chunk<T> {
  return { ...list, items: list.items.with(-1, item) };
}

/** Returns the chunks in order, starting after the last one for which `isKnown` is true. */
export function getChunks<T>(
  list: ChunkedList<T>,
  isKnown?: (chunk: Chunk<T>) => boolean,
): Chunk<T>[] {
  const chunks = [];
  for (let chunk = list; chunk && !isKnown?.(chunk); chunk = chunk.previous) chunks.push(chunk);
  return chunks.reverse();
}

export function toArray<T>(list: ChunkedList<T>): T[] {
  return getChunks(list).flatMap(({ items }) => items);
}
