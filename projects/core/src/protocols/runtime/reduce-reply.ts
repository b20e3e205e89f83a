import type { Message, Part } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import { upsertOutputs, type RuntimeDraft } from './extra';
import { toNonTextParts, getContent, getMessageRef, toUsageFields } from './parts';
import type { MessageContent } from './wire';

/** Starts a reply. If an earlier connection already rendered it, it is rebuilt in place. */
export function startReply(messageRef: string, draft: RuntimeDraft): void {
  const native = { messageRef };
  const { reply } = draft;
  const replayedReply = getCurrentTurnMessages(draft).find(
    (message) => getMessageRef(message) === messageRef,
  );
  if (draft.extra.progress !== null) draft.setExtra({ progress: null });

  if (reply && getMessageRef(reply) === undefined) {
    // Events that preceded `message:start` have already created the reply.
    if (replayedReply) draft.removeMessage(replayedReply.id);
    return draft.updateMessage({
      native,
      ...(!draft.message(messageRef) && { serverId: messageRef }),
    });
  }
  draft.closeText();
  // A server that reuses a ref must not overwrite an earlier turn's reply.
  const id = replayedReply?.id ?? (draft.message(messageRef) ? undefined : messageRef);
  draft.addMessage({ id, native });
}

export function completeReply(completed: MessageContent, draft: RuntimeDraft): void {
  draft.updateMessage(toUsageFields(completed.usage));
  if (completed.content != null) applyFinalText(completed.content, draft);
  addNonTextParts(completed, draft);
  draft.setExtra({ progress: null });
  draft.settle({ status: 'complete' });
}

/** Adds references, files, artifacts and output modules to the reply, each once. */
export function addNonTextParts(content: MessageContent, draft: RuntimeDraft): void {
  for (const part of toNonTextParts(content)) {
    const existingParts =
      part.id === undefined ? draft.reply?.parts : [draft.part(part.type, part.id)];
    if (!existingParts?.some((existingPart) => isJsonEqual(existingPart, part))) {
      draft.addPart(part);
    }
  }
  upsertOutputs([content], draft);
}

/**
 * Applies the final `content`. If the streamed text is a prefix of it, the order of text and tool
 * parts is preserved.
 */
function applyFinalText(content: string, draft: RuntimeDraft): void {
  const { reply } = draft;
  if (!reply) return;
  const streamedText = getContent(reply);
  if (content === streamedText) return;
  if (content.startsWith(streamedText)) {
    return draft.append('text', content.slice(streamedText.length));
  }
  const textParts: Part[] = content ? [{ type: 'text', text: content }] : [];
  draft.updateMessage({
    parts: [...reply.parts.filter(({ type }) => type !== 'text'), ...textParts],
  });
}

/** Returns the messages after the last user message that is delivered or being sent. */
function getCurrentTurnMessages({ messages }: RuntimeDraft): readonly Message[] {
  const userMessageIndex = messages.findLastIndex(
    ({ role, undelivered, status }) => role === 'user' && (!undelivered || status === 'sending'),
  );
  return messages.slice(userMessageIndex + 1);
}
