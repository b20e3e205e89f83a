import { parseJSONPointer } from 'immutable-json-patch';
import { isObject, type Draft } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import type { PatchOperation } from './wire';

const ARRAY_INDEX = /^(0|[1-9]\d*)$/;
/** `copy` shares references, so 30 operations can produce a document too large to serialize. */
const MAX_SIZE_AFTER_COPY = 64 * 1024 * 1024;

type Container = Record<string, unknown>;
type Editor = Pick<Draft, 'toEditable' | 'endEdits'>;

/**
 * Applies a JSON Patch with structural sharing, and mutates only what `editor` has copied. The patch
 * is atomic: if any operation fails, the result is `undefined` and `document` is unchanged.
 */
export function applyPatch(
  document: unknown,
  patch: readonly PatchOperation[],
  editor = createEditor(),
): unknown {
  const transaction = new PatchTransaction(document, editor);
  try {
    for (const operation of patch) transaction.apply(operation);
    return transaction.get([]);
  } catch {
    transaction.rollBack();
    return undefined;
  }
}

/** For a patch outside a reducer. */
function createEditor(): Editor {
  const copies = new Set<object>();
  return {
    toEditable(value) {
      if (copies.has(value)) return value;
      const copy = Array.isArray(value) ? (value.slice() as typeof value) : { ...value };
      copies.add(copy);
      return copy;
    },
    endEdits: () => copies.clear(),
  };
}

class PatchTransaction {
  /** Gives the document a parent, so that the empty pointer is no special case. */
  readonly #root: Container;
  readonly #editor: Editor;
  readonly #undoSteps: (() => unknown)[] = [];
  #sizeCache: WeakMap<object, number> | undefined;

  constructor(document: unknown, editor: Editor) {
    this.#root = { document };
    this.#editor = editor;
  }

  get(path: readonly string[]): unknown {
    return path.reduce(getChild, this.#root['document']);
  }

  apply(operation: PatchOperation): void {
    const path = parsePointer(operation.path);
    switch (operation.op) {
      case 'add':
      case 'replace':
        assertValid('value' in operation);
        return this.#write(operation.op, path, operation.value);
      case 'remove':
        return this.#write('remove', path);
      case 'test':
        return assertValid(isJsonEqual(this.get(path), operation.value));
      case 'move':
        assertValid(!operation.path.startsWith(`${operation.from}/`));
        return this.#move(parsePointer(operation.from), path);
      case 'copy':
        return this.#copy(parsePointer(operation.from), path);
      default:
        assertValid(false);
    }
  }

  rollBack(): void {
    for (const undo of this.#undoSteps.reverse()) undo();
  }

  #move(sourcePath: readonly string[], path: readonly string[]): void {
    const value = this.get(sourcePath);
    this.#write('remove', sourcePath);
    this.#write('add', path, value);
  }

  #copy(sourcePath: readonly string[], path: readonly string[]): void {
    // Neither a value with two parents nor one with a cached size may change in place.
    this.#editor.endEdits();
    this.#write('add', path, this.get(sourcePath));
    this.#editor.endEdits();
    const size = estimateJsonSize(this.get([]), (this.#sizeCache ??= new WeakMap()));
    assertValid(size <= MAX_SIZE_AFTER_COPY);
  }

  #write(op: 'add' | 'replace' | 'remove', path: readonly string[], value?: unknown): void {
    assertValid(op !== 'remove' || path.length > 0);
    const [parent, key] = this.#editParent(path);
    const oldValue = op === 'add' ? parent[key] : getChild(parent, key);
    if (Array.isArray(parent)) {
      const index = key === '-' ? parent.length : Number(key);
      assertValid(key === '-' || (ARRAY_INDEX.test(key) && index <= parent.length));
      const items = op === 'remove' ? [] : [value];
      const removedItems: unknown[] = parent.splice(index, op === 'add' ? 0 : 1, ...items);
      this.#undoSteps.push(() => void parent.splice(index, items.length, ...removedItems));
    } else {
      const hasKey = Object.hasOwn(parent, key);
      if (op === 'remove') Reflect.deleteProperty(parent, key);
      else parent[key] = value;
      this.#undoSteps.push(() =>
        hasKey ? (parent[key] = oldValue) : Reflect.deleteProperty(parent, key),
      );
    }
  }

  /** Makes every container along `path` editable, and returns the last with the key in it. */
  #editParent(path: readonly string[]): [parent: Container, key: string] {
    let parent = this.#root;
    let key = 'document';
    for (const nextKey of path) {
      const child = getChild(parent, key);
      assertValid(typeof child === 'object' && child !== null);
      parent = parent[key] = this.#editor.toEditable(child as Container);
      key = nextKey;
    }
    return [parent, key];
  }
}

function parsePointer(pointer: string): string[] {
  const path = parseJSONPointer(pointer);
  // Assigning to `__proto__` would set the prototype instead of a key.
  assertValid((pointer === '' || pointer.startsWith('/')) && !path.includes('__proto__'));
  return path;
}

function getChild(parent: unknown, key: string): unknown {
  const isValidKey = Array.isArray(parent) ? ARRAY_INDEX.test(key) : isObject(parent);
  assertValid(isValidKey && Object.hasOwn(parent as object, key));
  return (parent as Container)[key];
}

/**
 * Estimates the JSON length of `value`. A shared object counts per reference but is visited once.
 */
function estimateJsonSize(value: unknown, sizeCache: WeakMap<object, number>): number {
  if (typeof value !== 'object' || !value) return String(value).length;
  const size =
    sizeCache.get(value) ??
    Object.entries(value).reduce(
      (sum, [key, item]) => sum + key.length + 4 + estimateJsonSize(item, sizeCache),
      2,
    );
  sizeCache.set(value, size);
  return size;
}

function assertValid(condition: boolean): void {
  if (!condition) throw new Error('applyPatch(): an operation is invalid for the document.');
}
