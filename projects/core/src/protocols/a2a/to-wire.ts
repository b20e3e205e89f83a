import { isString, textOf, toStreamError, type Answer, type UserInput } from 'turnstream';
import { compact, toBase64 } from 'turnstream/internal';
import { toParts } from './from-wire';
import type { A2APart } from './wire';

/** The argument of `send` for content other than text and files, such as data or a file's URL. */
export interface A2AInput {
  readonly parts: readonly A2APart[];
}

export async function toWireParts({
  text,
  files,
  native,
}: UserInput<A2AInput>): Promise<readonly A2APart[]> {
  if (native) return applyText(native.parts, text);
  const fileParts = await Promise.all(files.map(toFilePart));
  return text || !files.length ? [{ text }, ...fileParts] : fileParts;
}

/** `{ text }` is sent as text, and any other answer as data. */
export function toAnswerParts(answer: Answer): A2APart[] {
  const { text, ...otherFields } = answer as Record<string, unknown>;
  return isString(text) && !Object.keys(otherFields).length ? [{ text }] : [{ data: answer }];
}

/** Replaces the text parts if `text` differs from theirs, as after a middleware's redaction. */
function applyText(parts: readonly A2APart[], text: string): readonly A2APart[] {
  if (text === textOf({ parts: toParts(parts) })) return parts;
  return [{ text }, ...parts.filter((part) => part.text == null)];
}

async function toFilePart(file: Blob): Promise<A2APart> {
  try {
    const mediaType = file.type || 'application/octet-stream';
    return compact({
      raw: await toBase64(file),
      mediaType,
      filename: (file as Partial<File>).name,
    });
  } catch (cause) {
    throw toStreamError(cause, 'invalid_request');
  }
}
