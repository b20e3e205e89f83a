import { createId } from '../util/create-id';
import type { Message, Part, PlainMessage, TextPart, ToolPart } from './message';

/**
 * Concatenates the text of one or more messages, excluding reasoning. Inserts a blank line at a
 * tool call or model step boundary that has no whitespace on either side.
 */
export function textOf(source: Pick<Message, 'parts'> | readonly Pick<Message, 'parts'>[]): string {
  const segments: string[] = [];
  for (const message of 'parts' in source ? [source] : source) {
    let isAtBoundary = true;
    for (const part of message.parts) {
      if (part.type === 'tool' || (part.type === 'text' && !isSamePassage(segments.at(-1), part))) {
        isAtBoundary = true;
      }
      if (part.type !== 'text' || !part.text) continue;
      const boundaryChars = (segments.at(-1)?.at(-1) ?? ' ') + part.text.charAt(0);
      if (isAtBoundary && !/\s/.test(boundaryChars)) segments.push('\n\n');
      segments.push(part.text);
      isAtBoundary = false;
    }
  }
  return segments.join('');
}

/** Whether `part` and the text before it are segments of one text. */
export function isSamePassage(previousText = '', { id, text, continuesText }: TextPart): boolean {
  if (!continuesText) return continuesText === undefined && id !== undefined;
  // Not every provider marks a new message, but no model omits the space between two sentences.
  return !(/(^|\P{Lu})[.!?]$/u.test(previousText.slice(-2)) && /\p{Lu}/u.test(text.charAt(0)));
}

/** Returns the tool calls in `messages`, in order. */
export function getToolCalls<PartType extends Part = Part>(
  messages: readonly { readonly parts: readonly PartType[] }[],
): Extract<PartType, { type: 'tool' }>[];
export function getToolCalls(messages: readonly Message[]): ToolPart[];
export function getToolCalls(messages: readonly Pick<Message, 'parts'>[]): ToolPart[] {
  return messages.flatMap(({ parts }) => parts.filter((part) => part.type === 'tool'));
}

/** Converts `{ role, content }` to a complete message. Returns a `Message` unchanged. */
export function toMessage(message: Message | PlainMessage): Message {
  if ('parts' in message) return message;
  const { id = createId(), role, content, createdAt } = message;
  const parts: Part[] = [{ type: 'text', text: content }];
  return { id, role, parts, status: 'complete', ...(createdAt !== undefined && { createdAt }) };
}

/** Whether `part` is still streaming or awaits a result. */
export function isOpen(part: Part): boolean {
  return part.type === 'tool' ? part.status === 'running' || isWaiting(part) : 'streaming' in part;
}

/** Whether a part is a tool call that has not started. */
export function isWaiting(part: Part): boolean {
  return (
    part.type === 'tool' && (part.status === 'queued' || part.status === 'awaiting-confirmation')
  );
}

/** Whether a user message still waits to be sent or acknowledged. */
export function isOutgoing({ status }: Message): boolean {
  return status === 'queued' || status === 'sending';
}

export function isDeliveredUserMessage({ role, undelivered }: Message): boolean {
  return role === 'user' && !undelivered;
}

/** Whether `expectedId` is the message's own id or the one that its server has given it. */
export function hasId({ id, serverId }: Message, expectedId: string | null): boolean {
  return id === expectedId || serverId === expectedId;
}

/** The index of the first user message at or after `start`, or `messages.length`. */
export function findNextUserIndex(messages: readonly Message[], start: number): number {
  let index = start;
  while (index < messages.length && messages[index]?.role !== 'user') index++;
  return index;
}

export function hasResult({ status }: ToolPart): boolean {
  return status === 'success' || status === 'error';
}
