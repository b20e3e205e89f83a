/** Deep-clones through JSON, so that state stays serialisable and a handler cannot mutate it. */
export function cloneJson(value: unknown): unknown {
  const text = JSON.stringify(value, replaceNonJsonValue) as string | undefined;
  return text === undefined ? undefined : JSON.parse(text);
}

/** Without this, a bigint throws, and the model and the approving user see a Map or Set as `{}`. */
function replaceNonJsonValue(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}
