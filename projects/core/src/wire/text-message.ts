import type { Message, PlainMessage } from '../model/message';
import { textOf } from '../model/messages';

/** Converts `message` for a protocol whose history has only text. */
export function toTextMessages(
  message: PlainMessage | Message,
): Pick<PlainMessage, 'role' | 'content'>[] {
  const content = 'parts' in message ? textOf(message) : message.content;
  // Omit a reply without text, because such a protocol cannot represent tool calls in a request.
  return content.trim() || message.role === 'user' ? [{ role: message.role, content }] : [];
}
