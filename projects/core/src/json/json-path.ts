/** Formats the keys that lead to a value as a JSONPath, such as `$.items[2].name`. */
export function formatJsonPath(keys: readonly PropertyKey[]): string {
  return `$${keys.map(formatKey).join('')}`;
}

function formatKey(key: PropertyKey): string {
  if (typeof key !== 'string') return `[${String(key)}]`;
  return /^[a-z_]\w*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}
