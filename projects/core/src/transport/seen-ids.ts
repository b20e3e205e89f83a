const BLOCK_LENGTH = 1000;

/** The first id of a run of consecutive numbers, or else all ids joined by newlines. */
type Block = number | string;

/** Stores a stream's event ids in blocks. As substrings, they would retain each chunk in memory. */
export class SeenIds {
  readonly #blocks: Block[] = [];
  readonly #unpackedIds: string[] = [];

  add(id: string): void {
    if (this.#unpackedIds.push(id) === BLOCK_LENGTH) {
      this.#blocks.push(packIds(this.#unpackedIds.splice(0)));
    }
  }

  toSet(): Set<string> {
    return new Set(this.#blocks.flatMap(unpackIds).concat(this.#unpackedIds));
  }
}

function packIds(ids: readonly string[]): Block {
  const firstId = Number(ids[0]);
  return ids.every((id, index) => id === `${firstId + index}`) ? firstId : ids.join('\n');
}

function unpackIds(block: Block): string[] {
  return typeof block === 'string'
    ? block.split('\n')
    : Array.from({ length: BLOCK_LENGTH }, (_, index) => `${block + index}`);
}
