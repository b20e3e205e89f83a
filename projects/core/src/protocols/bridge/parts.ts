import { isString, type FilePart, type Part, type SourcePart } from 'turnstream';
import { toInlineText } from 'turnstream/internal';
import { toFields } from './decode-fields';
import type { ChatContent } from './wire';

/** By `audio.format`. `signature` is how a file of that format starts. */
const AUDIO_FORMATS = [
  { format: 'wav', mediaType: 'audio/wav', signature: 'RIFF' },
  { format: 'mp3', mediaType: 'audio/mpeg', signature: 'ID3' },
  { format: 'flac', mediaType: 'audio/flac', signature: 'fLaC' },
  { format: 'opus', mediaType: 'audio/ogg', signature: 'OggS' },
  { format: 'aac', mediaType: 'audio/aac', signature: 'ADIF' },
];

/** Converts a part of a user message. As a `file`, OpenAI accepts only a PDF. */
export function toContent(part: Part): ChatContent[] {
  if (part.type === 'text') return part.text ? [{ type: 'text', text: part.text }] : [];
  if (part.type !== 'file' || !part.url) return [];
  const { mediaType, url, name: filename = 'file' } = part;
  if (/^image\/(?!svg)/.test(mediaType)) return [{ type: 'image_url', image_url: { url } }];
  const data = /^audio\/(x-)?(wave?|mpeg|mp3)\b/.test(mediaType) && url.split(';base64,')[1];
  if (data) {
    const format = mediaType.includes('wav') ? 'wav' : 'mp3';
    return [{ type: 'input_audio', input_audio: { data, format } }];
  }
  const text = toInlineText(url, mediaType, filename);
  return text === undefined
    ? [{ type: 'file', file: { filename, file_data: url } }]
    : [{ type: 'text', text }];
}

/** Converts an entry of `annotations`, if it cites a URL. */
export function toSourcePart(annotation: unknown): SourcePart | undefined {
  const { url, title } = toFields(toFields(annotation)['url_citation'] ?? annotation);
  if (!isString(url) || !url) return undefined;
  return { type: 'source', url, ...(isString(title) && title && { title }) };
}

/** Converts an entry of `images`, or an `image_url` block. */
export function toImagePart(image: unknown): FilePart | undefined {
  const location = toFields(image)['image_url'] ?? image;
  const url = isString(location) ? location : toFields(location)['url'];
  if (!isString(url) || !url) return undefined;
  return { type: 'file', mediaType: /^data:([^;,]+)/.exec(url)?.[1] ?? 'image/*', url };
}

/** @param data - The concatenated base64 of every delta, each of which can end with padding. */
export function toAudioPart(data: string, requestedFormat: unknown): FilePart {
  const bytes = data
    .split(/=+/)
    .map((base64) => atob(base64))
    .join('');
  // A proxy may have chosen the format. Streamed audio is headerless PCM by default.
  const { mediaType = 'audio/pcm' } =
    AUDIO_FORMATS.find(({ signature }) => bytes.startsWith(signature)) ??
    AUDIO_FORMATS.find(({ format }) => format === requestedFormat) ??
    {};
  return { type: 'file', mediaType, url: `data:${mediaType};base64,${btoa(bytes)}` };
}
