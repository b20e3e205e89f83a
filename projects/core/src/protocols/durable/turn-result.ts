import type { Message, Outcome } from 'turnstream';
import { findSettlement, type DurableDraft, type OwnSend } from './extra';
import { toOutcome, createSettlementLostError } from './settlement';
import { getSubmissionId } from './from-wire';

export function getTurnOutcome(draft: DurableDraft, messageId?: string): Outcome | undefined {
  const submissionId = resolveSubmissionId(draft, messageId);
  if (!submissionId || draft.extra.running.includes(submissionId)) return undefined;
  const settlement = findSettlement(draft, submissionId);
  if (settlement) return toOutcome(settlement);
  return (
    findOwnSend(draft, messageId) && { status: 'interrupted', error: createSettlementLostError() }
  );
}

/** A submission that joined a running reply shares that reply's messages. */
export function getTurnReply(draft: DurableDraft, messageId?: string): Message[] {
  const submissionId = resolveSubmissionId(draft, messageId);
  const directReplies = getReplies(draft, submissionId);
  return directReplies.length
    ? directReplies
    : getReplies(draft, findSettlement(draft, submissionId)?.answeredBySubmissionId);
}

/** Searches only what follows the submission's user message, if it has one. */
function getReplies({ messages }: DurableDraft, submissionId: string | undefined): Message[] {
  if (!submissionId) return [];
  const isOwn = (message: Message): boolean => getSubmissionId(message) === submissionId;
  const userIndex = messages.findLastIndex(
    (message) => message.role === 'user' && !message.undelivered && isOwn(message),
  );
  return messages
    .slice(userIndex + 1)
    .filter((message) => message.role === 'assistant' && isOwn(message));
}

function resolveSubmissionId(
  draft: DurableDraft,
  messageId: string | undefined,
): string | undefined {
  const { running, settlements } = draft.extra;
  return (
    findOwnSend(draft, messageId)?.submissionId ??
    (messageId === undefined
      ? (running.at(-1) ?? settlements.at(-1)?.submissionId)
      : getSubmissionId(draft.message(messageId)))
  );
}

function findOwnSend(
  { extra: { sends } }: DurableDraft,
  messageId: string | undefined,
): OwnSend | undefined {
  return messageId === undefined
    ? sends.at(-1)
    : sends.findLast((send) => send.messageId === messageId);
}
