import type { Usage } from '../model/message';
import { isNumber } from '../transport/decode';

const USAGE_FIELDS = [
  'inputTokens',
  'outputTokens',
  'totalTokens',
  'reasoningTokens',
  'cachedInputTokens',
  'cacheWriteTokens',
] as const;

/** Picks the standard token counts. A non-numeric count is omitted instead of failing the reply. */
export function toUsage(counts: { readonly [Name in keyof Usage]?: unknown }): Usage {
  const numericFields = USAGE_FIELDS.filter((name) => isNumber(counts[name]));
  return Object.fromEntries(numericFields.map((name) => [name, counts[name]]));
}
