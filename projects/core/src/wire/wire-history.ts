import type { Message, PlainMessage } from '../model/message';

/** Replaces a reply that has no text to send, because providers reject an empty message. */
export const PLACEHOLDER_TEXT = '[No text reply]';

const PLACEHOLDER_ID_PREFIX = 'no-reply-';

/** A reply that is still `streaming` has completed its runs so far. */
const NORMAL_ENDINGS = ['stop', 'tool-calls', 'complete', 'streaming'];

/**
 * Converts a history to wire messages, with a placeholder reply wherever a user message would
 * follow a user message or a tool result. Mistral and many chat templates reject both orders.
 * Merging the user messages instead would lose an id that the server has stored.
 *
 * @param convert - Returns no entry for a message that has nothing to send.
 * @param isReplyMissing - Whether a reply whose last entry is `entry` needs a placeholder after it.
 */
export function toWireHistory<Entry>(
  history: readonly (Message | PlainMessage)[],
  convert: (message: Message | PlainMessage, isLast: boolean) => Entry[],
  isReplyMissing?: (entry: Entry, message: Message | PlainMessage) => boolean,
): Entry[] {
  let needsReply = false;
  return history.flatMap((message, index) => {
    const { role, id = index } = message;
    const entries = convert(message, index === history.length - 1);
    const lastEntry = entries.at(-1);
    if (!lastEntry || role === 'system') return entries;
    if (role === 'user' && needsReply) {
      const placeholder = { id: `${PLACEHOLDER_ID_PREFIX}${id}`, content: PLACEHOLDER_TEXT };
      entries.unshift(...convert({ ...placeholder, role: 'assistant' }, false));
    }
    needsReply = role === 'user' || !!isReplyMissing?.(lastEntry, message);
    return entries;
  });
}

/** Whether a server has returned a placeholder that it stored. It is not part of the transcript. */
export function isPlaceholder({ id }: { readonly id: unknown }): boolean {
  return typeof id === 'string' && id.startsWith(PLACEHOLDER_ID_PREFIX);
}

/** Whether a reply was stopped, failed or reached a limit, so that it can end at any part. */
export function isEndedEarly(message: Message | PlainMessage): boolean {
  return 'parts' in message && !NORMAL_ENDINGS.includes(message.finishReason ?? message.status);
}
