/** Returns 96 random bits in hex. `randomUUID` is unavailable on pages served over plain HTTP. */
export function createId(): string {
  const words = crypto.getRandomValues(new Uint32Array(3));
  return words.reduce((id, word) => id + word.toString(16).padStart(8, '0'), '');
}
