import {
  isObject,
  toUsage,
  type FilePart,
  type Message,
  type Part,
  type ToolPart,
} from 'turnstream';
import { compact, getServerMessage } from 'turnstream/internal';
import type {
  MessageContent,
  OutputModule,
  RuntimeArtifact,
  RuntimeFailure,
  RuntimeFile,
  RuntimeMessage,
  RuntimeReference,
  RuntimeToolCall,
  RuntimeUsage,
} from './wire';

export const DECLINED_MESSAGE = 'The user declined.';

/*
 * `message:complete` may repeat earlier items. An item without a ref is identified by its content.
 */

export function getArtifactId(artifact: RuntimeArtifact): string {
  return `artifact:${artifact.artifactRef ?? toCanonicalJson(artifact)}`;
}

export function getModuleId(module: OutputModule): string {
  return `module:${module.moduleRef ?? toCanonicalJson(module)}`;
}

/** Converts a history message's text, and splits it where its tool calls started. */
export function toTextAndToolParts({ content, toolCalls }: RuntimeMessage): Part[] {
  const parts: Part[] = [];
  let offset = 0;
  const addText = (endOffset?: number): void => {
    const text = content?.slice(offset, endOffset) ?? '';
    if (text) parts.push({ type: 'text', text });
    offset += text.length;
  };
  for (const call of toolCalls ?? []) {
    addText(Math.max(offset, call.contentOffset ?? 0));
    parts.push(toToolPart(call));
  }
  addText();
  return parts;
}

export function getFailureMessage(failure: RuntimeFailure, subject: string): string {
  const { message, code } = failure;
  return message || getServerMessage(failure) || `${subject} failed${code ? `: ${code}` : ''}.`;
}

/** Converts a message's references, files, artifacts and output modules to parts. */
export function toNonTextParts(content: MessageContent): Part[] {
  const { references, files, artifacts, outputModules } = content;
  return [
    ...(references ?? []).map(toSourcePart),
    ...(files ?? []).map(toFilePart),
    ...(artifacts ?? []).map((data): Part => ({
      type: 'data',
      name: 'artifact',
      id: getArtifactId(data),
      data,
    })),
    ...(outputModules ?? []).map((data): Part => ({
      type: 'data',
      name: 'output-module',
      id: getModuleId(data),
      data,
    })),
  ];
}

export function toFilePart(file: RuntimeFile): FilePart {
  const { fileRef: id, name, size, url } = file;
  const mediaType = file.mediaType ?? 'application/octet-stream';
  return compact({ type: 'file', id, mediaType, name, size, url, native: file });
}

/** Puts the common token counts in `usage`, and the server's complete object in `metadata`. */
export function toUsageFields(usage?: RuntimeUsage | null): Pick<Message, 'usage' | 'metadata'> {
  return usage ? { usage: toUsage(usage), metadata: { usage } } : {};
}

/** Concatenates the text parts, without the blank lines that `textOf` inserts around tool calls. */
export function getContent({ parts }: Message): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** Returns the server's `messageRef`, if it has assigned one. */
export function getMessageRef({ native }: Message): string | undefined {
  return native?.['messageRef'] as string | undefined;
}

/** Serializes `value` with sorted keys at every level, so that equal values have equal text. */
function toCanonicalJson(value: object): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    isObject(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

function toToolPart(call: RuntimeToolCall): ToolPart {
  const { toolCallRef, name, displayName: title, inputPreview: input, status, output } = call;
  const part = {
    type: 'tool',
    id: toolCallRef,
    name,
    ...compact({ title, input }),
    native: { toolCallRef },
  } as const;
  if (status === 'success') return { ...part, status, ...compact({ output }) };
  if (status === 'denied') return { ...part, status: 'cancelled', error: DECLINED_MESSAGE };
  if (status !== 'error') return { ...part, status: 'unknown' };
  return { ...part, status, error: getFailureMessage(call.error ?? {}, 'The tool') };
}

function toSourcePart(reference: RuntimeReference): Part {
  const { url, title } = reference;
  // Two passages of one page are two references.
  const id = toCanonicalJson(reference);
  return compact({ type: 'source', id, url, title, native: reference });
}
