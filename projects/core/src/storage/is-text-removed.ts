/**
 * Whether `previous` has text that `current` lacks, so that a store must not keep the older copy.
 * Appended text, new fields and a new `status` remove nothing.
 */
export function isTextRemoved(previous: unknown, current: unknown): boolean {
  if (!previous || previous === current) return false;
  if (typeof previous === 'string') {
    return typeof current !== 'string' || !current.startsWith(previous);
  }
  return Object.entries(previous).some(
    ([key, value]) =>
      key !== 'status' &&
      isTextRemoved(value, (current as Record<string, unknown> | undefined)?.[key]),
  );
}
