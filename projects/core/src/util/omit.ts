/** Returns a copy without `key`. Setting it to `undefined` would not survive a JSON round trip. */
export function omit<T extends object, K extends keyof T>(source: T, key: K): Omit<T, K> {
  const { [key]: _omitted, ...rest } = source;
  return rest;
}

/** Returns a copy without the keys whose value is `null` or `undefined`. */
export function compact<T extends object>(source: T): { [K in keyof T]: Exclude<T[K], null> } {
  const copy: Partial<T> = {};
  for (const key in source) if (source[key] != null) copy[key] = source[key];
  return copy as { [K in keyof T]: Exclude<T[K], null> };
}
