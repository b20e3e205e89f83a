import { MAY_HAVE_RUN } from './end-message';
import type { Message, Part, ToolPart } from './message';

/** Adds the codes that a stored message lacks. A message that needs none keeps its identity. */
export function migrateMessage(message: Message): Message {
  if (!message.parts.some(lacksOutcomeCode)) return message;
  const parts = message.parts.map((part): Part =>
    lacksOutcomeCode(part) ? { ...part, ...MAY_HAVE_RUN } : part,
  );
  return { ...message, parts };
}

function lacksOutcomeCode(part: Part): part is ToolPart {
  return part.type === 'tool' && part.error === MAY_HAVE_RUN.error && !part.outcomeCode;
}
