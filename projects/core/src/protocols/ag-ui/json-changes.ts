import { appendToJSONPointer } from 'immutable-json-patch';
import { isObject } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import type { PatchOperation } from './wire';

/** A reversible change at a JSON Pointer. An addition has no `before`, and a removal no `after`. */
export interface JsonChange {
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Splits a change into those of the innermost values that differ, in the order to apply them. */
export function splitChange(change: JsonChange): JsonChange[] {
  const { path, before, after } = change;
  if (before === after) return [];
  const areArrays = Array.isArray(before) && Array.isArray(after);
  if (!areArrays && !(isObject(before) && isObject(after))) return [change];
  // Otherwise an insertion would change every later item.
  const suffixLength = areArrays ? getCommonSuffixLength(before, after) : 0;
  const toValues = (container: object): Map<string, unknown> =>
    new Map(Object.entries(container).slice(0, -suffixLength || undefined));
  const [valuesBefore, valuesAfter] = [toValues(before), toValues(after)];
  // Last to first, because a removal shifts an array's later items.
  const removedKeys = [...valuesBefore.keys()].filter((key) => !valuesAfter.has(key)).reverse();
  return [...valuesAfter.keys(), ...removedKeys].flatMap((key) =>
    splitChange({
      path: appendToJSONPointer(path, key),
      before: valuesBefore.get(key),
      after: valuesAfter.get(key),
    }),
  );
}

/** Returns the changes that undo `changes`. */
export function invertChanges(changes: readonly JsonChange[]): JsonChange[] {
  return changes
    .map(({ path, before, after }) => ({ path, before: after, after: before }))
    .reverse();
}

/** Returns operations that fail unless the document has the value that `change` replaces. */
export function toPatch({ path, before, after: value }: JsonChange): PatchOperation[] {
  if (before === undefined) return [{ op: 'add', path, value }];
  return [
    { op: 'test', path, value: before },
    value === undefined ? { op: 'remove', path } : { op: 'replace', path, value },
  ];
}

function getCommonSuffixLength(a: readonly unknown[], b: readonly unknown[]): number {
  const maxLength = Math.min(a.length, b.length);
  let length = 0;
  while (length < maxLength && isJsonEqual(a.at(-1 - length), b.at(-1 - length))) length++;
  return length;
}
