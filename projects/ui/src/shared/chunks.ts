/** A list rendered in chunks, so that OnPush views of unchanged chunks are not refreshed. */
export type Chunks<T> = readonly (readonly T[])[];

const CHUNK_SIZE = 32;

/** @param previous - Its chunks are reused where their items are identical. */
export function toChunks<T>(items: readonly T[], previous: Chunks<T> = []): Chunks<T> {
  return Array.from({ length: Math.ceil(items.length / CHUNK_SIZE) }, (_, index) => {
    const chunk = items.slice(index * CHUNK_SIZE, (index + 1) * CHUNK_SIZE);
    const previousChunk = previous[index];
    return previousChunk?.length === chunk.length &&
      previousChunk.every((item, itemIndex) => item === chunk[itemIndex])
      ? previousChunk
      : chunk;
  });
}
