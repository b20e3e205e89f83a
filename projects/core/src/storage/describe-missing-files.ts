import type { Message, Part } from '../model/message';

/** A file without bytes would make the request invalid, so the agent is told of it in text. */
export function describeMissingFiles(message: Message): Message {
  const parts = message.parts.map((part): Part =>
    part.type === 'file' && part.notStored
      ? {
          type: 'text',
          text: `[The attachment "${part.name ?? part.mediaType}" is no longer available.]`,
        }
      : part,
  );
  return { ...message, parts };
}
