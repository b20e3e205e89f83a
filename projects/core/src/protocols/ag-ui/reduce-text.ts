import { endMessage, type Draft, type Part, type TextPart, type ToolPart } from 'turnstream';
import { omit } from 'turnstream/internal';
import { toPrompt } from './from-wire';
import { withAnnotations, mergeAnnotations, getCallNative } from './native';
import type { AgUiWireEvent } from './wire';

type TextType = TextPart['type'];
type TextEvent<Phase extends 'START' | 'CONTENT' | 'END'> = AgUiWireEvent<
  `TEXT_MESSAGE_${Phase}` | `REASONING_MESSAGE_${Phase}`
>;

export function startText(partType: TextType, event: TextEvent<'START'>, draft: Draft): void {
  const { messageId: id, role } = event;
  if (partType === 'text' && (role === 'user' || role === 'system' || role === 'developer')) {
    const existingMessage = draft.message(id);
    // Ignore an echo of a client-created message, which is recognized by its parts having no id.
    if (
      existingMessage &&
      (existingMessage.role === 'assistant' || existingMessage.parts[0]?.id !== id)
    ) {
      return;
    }
    if (!existingMessage) endCurrentReply(draft);
    const parts = [{ type: partType, id, text: '' }];
    return draft.addMessage({ ...toPrompt({ ...event, id, role }), parts });
  }
  draft.append(partType, '', undefined, id);
  draft.updatePart(partType, id, (part) => withAnnotations(part, event));
}

export function appendText(partType: TextType, event: TextEvent<'CONTENT'>, draft: Draft): void {
  const { messageId: id, delta } = event;
  const owner = draft.message(id);
  if (!owner || owner.role === 'assistant') draft.append(partType, delta, undefined, id);
  else draft.updatePart(partType, id, (part) => ({ ...part, text: part.text + delta }));
  if (event.metadata) draft.updatePart(partType, id, (part) => withAnnotations(part, event));
}

export function endText(partType: TextType, event: TextEvent<'END'>, draft: Draft): void {
  draft.updatePart(partType, event.messageId, (part) =>
    withAnnotations(omit(part, 'streaming'), event),
  );
}

export function storeEncryptedValue(
  event: AgUiWireEvent<'REASONING_ENCRYPTED_VALUE'>,
  draft: Draft,
): void {
  const { subtype, entityId: id, encryptedValue } = event;
  const partTypes: Part['type'][] = subtype === 'message' ? ['text', 'reasoning'] : ['tool'];
  const isTarget = (part: Part): part is Part => part.id === id && partTypes.includes(part.type);
  if (
    updateLastMatchingPart(draft, isTarget, (part) => withAnnotations(part, { encryptedValue }))
  ) {
    return;
  }
  // A message without text is stored only in the `native` data of its tool calls.
  for (const field of ['parent', 'result'] as const) {
    updateLastMatchingPart(
      draft,
      (part): part is ToolPart => part.type === 'tool' && getCallNative(part)[field]?.id === id,
      (call) => {
        const annotations = mergeAnnotations({ encryptedValue }, getCallNative(call)[field]);
        return { ...call, native: { ...call.native, [field]: annotations } };
      },
    );
  }
}

/** Updates the last part in the transcript that matches `predicate`. Returns whether one exists. */
function updateLastMatchingPart<Match extends Part>(
  draft: Draft,
  predicate: (part: Part) => part is Match,
  update: (part: Match) => Part,
): boolean {
  const message = draft.messages.findLast(({ parts }) => parts.findLast(predicate));
  if (!message) return false;
  const index = message.parts.findLastIndex(predicate);
  const parts = message.parts.with(index, update(message.parts[index] as Match));
  draft.updateMessage({ parts }, message.id);
  return true;
}

/** Ends the current reply before a message from another role, to preserve message order. */
function endCurrentReply(draft: Draft): void {
  const { reply } = draft;
  if (reply?.parts.length) draft.addMessage(endMessage(reply, 'complete'));
  else if (reply) draft.removeMessage(reply.id);
}
