import type { ChatLabels } from '../config/labels';
import { toVisibleText } from '../shared/visible-text';

const MAX_ROW_COUNT = 40;
const MAX_TEXT_LENGTH = 2000;
const MAX_DEPTH = 4;

export interface ArgumentRow {
  readonly label: string;
  readonly text: string;
}

/** Flattens a call's arguments to labelled values. `isComplete` is `false` if a limit omits any. */
export function toArgumentRows(
  input: object,
  labels: ChatLabels,
): { rows: ArgumentRow[]; isComplete: boolean } {
  const rows: ArgumentRow[] = [];
  let isComplete = true;
  for (const [path, value] of walkLeaves(input, [])) {
    if (rows.length === MAX_ROW_COUNT) return { rows, isComplete: false };
    const [label, text] = [path.join(' › '), formatValue(value, labels)];
    isComplete &&= Math.max(label.length, text.length) <= MAX_TEXT_LENGTH;
    rows.push({
      label: toVisibleText(label, MAX_TEXT_LENGTH),
      text: toVisibleText(text, MAX_TEXT_LENGTH),
    });
  }
  return { rows, isComplete };
}

function* walkLeaves(
  parent: object,
  parentPath: readonly string[],
): Generator<[string[], unknown]> {
  // Only the first values are read, so listing all entries of a large object would be wasted.
  for (const key of Array.isArray(parent) ? parent.keys() : Object.keys(parent)) {
    const value: unknown = Reflect.get(parent, key);
    const path = [...parentPath, typeof key === 'number' ? `${key + 1}` : toLabel(key)];
    if (path.length < MAX_DEPTH && hasChildren(value)) yield* walkLeaves(value, path);
    else if (value !== undefined) yield [path, value];
  }
}

function hasChildren(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return (Array.isArray(value) ? value : Object.keys(value)).length > 0;
}

/** Returns "Order id" for `orderId` and for `order_id`. */
function toLabel(key: string): string {
  return key
    .replace(/(?<=\p{Ll})\p{Lu}(?!\p{Lu})/gu, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/(?<=[^_])_(?=[^_])/g, ' ')
    .replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
}

function formatValue(value: unknown, labels: ChatLabels): string {
  if (typeof value === 'boolean') return value ? labels.yes : labels.no;
  return typeof value === 'string' && value.trim() ? value : JSON.stringify(value);
}
