import { isObject, isString, textOf, type Part, type ToolPart } from 'turnstream';
import type { LangGraphContentBlock, LangGraphMessage } from './wire';

/** Converts text, reasoning and files. Adjacent blocks of text or of reasoning are joined. */
export function toContentParts(content: LangGraphMessage['content']): Part[] {
  const parts: Part[] = [];
  for (const block of [content ?? []].flat()) {
    const part = isString(block) ? toTextPart('text', block) : toBlockPart(block);
    const lastPart = parts.at(-1);
    if (part && 'text' in part && lastPart?.type === part.type) {
      parts[parts.length - 1] = { ...part, text: lastPart.text + part.text };
    } else if (part) parts.push(part);
  }
  return parts;
}

export function toContentText(content: LangGraphMessage['content']): string {
  return textOf({ parts: toContentParts(content) });
}

/** Returns the fields of a call that a `tool` message has answered. */
export function toResultFields(
  { content, status }: LangGraphMessage,
  call: ToolPart | undefined,
): Pick<ToolPart, 'status' | 'output' | 'error'> {
  if (status !== 'error') return { status: 'success', output: content };
  const error = toContentText(content);
  // The server reports a rejection as the tool's error.
  return { status: call?.approval?.approved === false ? 'cancelled' : 'error', error };
}

function toBlockPart(block: LangGraphContentBlock): Part | undefined {
  const { type, text, reasoning, thinking } = block;
  if (type === 'text') return toTextPart('text', text);
  if (type === 'reasoning' || type === 'thinking') {
    return toTextPart('reasoning', reasoning ?? thinking);
  }
  return /^(image|image_url|audio|video|file)$/.test(type ?? '') ? toFilePart(block) : undefined;
}

/** JavaScript has `mimeType` and `data`, and Python `mime_type` and `base64`. */
function toFilePart(block: LangGraphContentBlock): Part | undefined {
  const { type, image_url: image, mimeType = block['mime_type'], data = block['base64'] } = block;
  const defaultType = type?.startsWith('image') ? 'image/*' : 'application/octet-stream';
  const mediaType = isString(mimeType) ? mimeType : defaultType;
  const url = isString(data)
    ? `data:${mediaType};base64,${data}`
    : ((isObject(image) ? image['url'] : image) ?? block['url']);
  if (!isString(url)) return undefined;
  return { type: 'file', mediaType: /^data:([^;,]+)/.exec(url)?.[1] ?? mediaType, url };
}

function toTextPart(type: 'text' | 'reasoning', text: unknown): Part | undefined {
  return isString(text) && text ? { type, text } : undefined;
}
