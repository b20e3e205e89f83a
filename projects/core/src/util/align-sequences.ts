/** An index in the other sequence, and the positive weight of pairing an item with it. */
export type Match = readonly [index: number, weight: number];

interface Chain<Item> {
  readonly item: Item;
  readonly index: number;
  readonly totalWeight: number;
  readonly previous: Chain<Item> | undefined;
}

/**
 * Pairs items with indexes of another sequence, keeping the order of both, for the highest total
 * weight. In a tie, the earlier item is paired.
 *
 * @param getMatches - Returns an item's matches by ascending index.
 */
export function alignSequences<Item>(
  items: readonly Item[],
  getMatches: (item: Item) => readonly Match[],
): Map<Item, number> {
  /** By `end`: the heaviest chain whose indexes are all below `end`. */
  const chains: (Chain<Item> | undefined)[] = [undefined];
  const getWeight = (end: number): number => chains[end]?.totalWeight ?? 0;
  for (const item of items) {
    // Descending, so that an item never extends its own chain.
    for (const [index, weight] of getMatches(item).toReversed()) {
      while (chains.length <= index + 1) chains.push(chains.at(-1));
      const totalWeight = getWeight(index) + weight;
      const chain = { item, index, totalWeight, previous: chains[index] };
      for (let end = index + 1; end < chains.length && getWeight(end) < totalWeight; end++) {
        chains[end] = chain;
      }
    }
  }
  const indexes = new Map<Item, number>();
  for (let chain = chains.at(-1); chain; chain = chain.previous) {
    indexes.set(chain.item, chain.index);
  }
  return indexes;
}
