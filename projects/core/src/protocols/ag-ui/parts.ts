import {
  isObject,
  isString,
  textOf,
  toolOutputText,
  type Message,
  type NativeData,
  type Part,
} from 'turnstream';
import { compact } from 'turnstream/internal';
import type { AgUiContent } from './wire';

const MEDIA_TYPES = ['image', 'audio', 'video'] as const;

/** Returns the content of a user message: a string, or a list if the message has files. */
export function toContent(message: Message): string | AgUiContent[] {
  if (!message.parts.some(({ type }) => type === 'file')) return textOf(message);
  return message.parts.flatMap((part): AgUiContent | [] => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if (part.type !== 'file') return [];
    const { mediaType: mimeType, name, url = '' } = part;
    const prefix = /^data:[^,]*;base64,/.exec(url)?.[0];
    return {
      type: MEDIA_TYPES.find((kind) => mimeType.startsWith(`${kind}/`)) ?? 'document',
      source: { type: prefix ? 'data' : 'url', value: url.slice(prefix?.length), mimeType },
      metadata: name && { filename: name },
      ...part.native,
    };
  });
}

/** Returns a client-side tool's output as text, or as a list if it has media, which text would lose. */
export function toResultContent(output: unknown): string | AgUiContent[] {
  const blocks = isObject(output) ? output['content'] : output;
  const items = Array.isArray(blocks) ? blocks.map(toContentItem) : [];
  if (!items.some(({ type }) => type !== 'text')) return toolOutputText(output);
  const { content: _content, ...otherFields } = isObject(output) ? output : {};
  return Object.keys(otherFields).length ? [...items, toContentItem(otherFields)] : items;
}

/** Accepts AG-UI's content items, and the MCP blocks that WebMCP tools return. */
function toContentItem(block: unknown): AgUiContent {
  const { type, text, data, mimeType, source } = isObject(block) ? block : ({} as NativeData);
  if (isMediaType(type) && isString(data) && isString(mimeType)) {
    return { type, source: { type: 'data', value: data, mimeType } };
  }
  if (isMediaType(type) && isObject(source) && isString(source['value'])) {
    return block as AgUiContent;
  }
  return { type: 'text', text: type === 'text' && isString(text) ? text : toolOutputText(block) };
}

function isMediaType(type: unknown): type is Exclude<AgUiContent['type'], 'text'> {
  return type === 'document' || MEDIA_TYPES.some((mediaType) => mediaType === type);
}

export function fromContent(content: string | readonly AgUiContent[]): Part[] {
  if (isString(content)) return [{ type: 'text', text: content }];
  return content.flatMap((item): Part | [] => {
    if (item.type === 'text') return { type: 'text', text: item.text };
    // Skip content types from later protocol versions, which the decoder does not validate.
    if (!isMediaType(item.type)) return [];
    const { type, source, metadata } = item;
    const mediaType = source.mimeType ?? (type === 'document' ? 'application/*' : `${type}/*`);
    const name = isObject(metadata) && isString(metadata['filename']) ? metadata['filename'] : null;
    const isInline = source.type === 'data';
    const url = isInline ? `data:${mediaType};base64,${source.value}` : source.value;
    return compact({
      type: 'file' as const,
      mediaType,
      name,
      // A provider's file handle is not a URL.
      url: source.type === 'file' ? null : url,
      native: compact({ type, metadata, source: isInline ? null : compact(source) }),
    });
  });
}
