/** In characters of JSON. Indenting is several times slower than serializing, and multiplies the size. */
const MAX_INDENTED_LENGTH = 1_000_000;

/** Returns a string verbatim, and anything else as JSON, which is indented unless it is very long. */
export function formatData(value: unknown): string {
  if (typeof value === 'string') return value;
  const json = JSON.stringify(value ?? null);
  return json.length > MAX_INDENTED_LENGTH ? json : JSON.stringify(value ?? null, null, 2);
}
