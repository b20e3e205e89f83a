import {
  isString,
  type DataPart,
  type FilePart,
  type NativeData,
  type Part,
  type SourcePart,
  type TextPart,
} from 'turnstream';
import { compact } from 'turnstream/internal';
import { withNative, type HiddenPart } from './native';
import type { Chunk, DataChunk } from './wire';

/* These chunks have the same fields as the corresponding `UiMessage` parts. */

export function toFilePart(chunk: Chunk<'file' | 'reasoning-file'>): FilePart {
  const { type, url, mediaType, filename: name, providerMetadata } = chunk;
  const part = compact({ type: 'file' as const, url, mediaType, name });
  return withNative(part, { type: type === 'file' ? null : type, providerMetadata });
}

export function toSourcePart(chunk: Chunk<'source-url' | 'source-document'>): SourcePart {
  const { sourceId: id, title, providerMetadata } = chunk;
  const { url, mediaType, filename } = chunk as Partial<Omit<Chunk<'file'>, 'type'>>;
  const part = compact({ type: 'source' as const, id, url, title });
  return withNative(part, { mediaType, filename, providerMetadata });
}

export function toDataPart({ type, id, data = null }: DataChunk): DataPart {
  return { type: 'data', name: type.slice('data-'.length), data, ...(isString(id) && { id }) };
}

/**
 * Relates a new text block to the text before it. The stream has the same chunks for a text that is
 * split at citations as for two messages of the provider, which differ in their step or `itemId`.
 */
export function toContinuationField(
  parts: readonly Part[],
  hiddenParts: readonly HiddenPart[],
  providerMetadata: unknown,
): Pick<TextPart, 'continuesText'> {
  const index = parts.findLastIndex(({ type }) => type === 'text' || type === 'tool');
  const previous = parts[index];
  if (previous?.type !== 'text' || previous.streaming) return {};
  return {
    continuesText:
      (hiddenParts.findLast(({ part }) => part.type === 'step-start')?.at ?? 0) <= index &&
      parts.slice(index).every(({ type }) => type !== 'reasoning') &&
      getItemId(previous.native?.['providerMetadata']) === getItemId(providerMetadata),
  };
}

/** Returns the id of the provider's output item, under any provider's key. */
function getItemId(providerMetadata: unknown): unknown {
  const providers = Object.values((providerMetadata ?? {}) as Record<string, NativeData | null>);
  return providers.find((fields) => fields?.['itemId'])?.['itemId'];
}
