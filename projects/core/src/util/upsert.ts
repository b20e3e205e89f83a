/** Caches each list's id-to-index map. The map is transferred to the list derived from it. */
const indexCache = new WeakMap<readonly unknown[], Map<string, number>>();

/**
 * Returns a copy of `list` in which each of `items` replaces the item with the same id, or is
 * appended. A cached index avoids searching the list, so use the same `getId` for a list and its
 * copies.
 *
 * @param draft - Makes repeated calls share one copy, as `draft.toEditable` does.
 */
export function upsert<Item>(
  list: readonly Item[],
  items: readonly Item[],
  getId: (item: Item) => string,
  draft?: { toEditable(list: readonly Item[]): Item[] },
): readonly Item[] {
  if (!items.length) return list;
  const indexById =
    indexCache.get(list) ?? new Map(list.map((item, index) => [getId(item), index]));
  indexCache.delete(list);
  const copy = draft?.toEditable(list) ?? list.concat(items);
  let length = list.length;
  for (const item of items) {
    const id = getId(item);
    const index = indexById.get(id) ?? length++;
    indexById.set(id, index);
    copy[index] = item;
  }
  copy.length = length;
  indexCache.set(copy, indexById);
  return copy;
}
