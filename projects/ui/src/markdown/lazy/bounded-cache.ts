const MAX_SIZE = 256;

/** Returns the value for `key`, and calls `compute` only if it is not cached. */
export type BoundedCache<Value> = (key: string, compute: () => Value) => Value;

/** Creates a cache that is cleared when it is full. */
export function createBoundedCache<Value>(): BoundedCache<Value> {
  const values = new Map<string, Value>();
  return (key, compute) => {
    if (!values.has(key)) {
      if (values.size >= MAX_SIZE) values.clear();
      values.set(key, compute());
    }
    return values.get(key) as Value;
  };
}
