import type { Message, TextPart } from 'turnstream';
import { compact, omit } from 'turnstream/internal';
import { findSettlement, markRunning, type DurableDraft } from './extra';
import { toFinalStatus } from './settlement';
import { getSubmissionId } from './from-wire';
import type { Admission } from './wire';

/*
 * A user message is rendered optimistically. Its echo (the server's copy in the log) can arrive
 * before or after the 202 response.
 */

/** How many of the newest messages are searched for an undelivered one that matches an echo. */
const ECHO_SEARCH_LIMIT = 100;

/** Returns the local messages that have no echo yet, those in the outbox first. */
export function getUnechoedMessages(draft: DurableDraft): Message[] {
  return [
    ...draft.outbox,
    ...draft.messages.slice(-ECHO_SEARCH_LIMIT).filter(({ undelivered }) => undelivered),
  ];
}

/**
 * Assigns `echo` the id of the matching local message, and removes that message from
 * `unechoedMessages`.
 *
 * @param isNewerThan - Whether `echo` came after `localMessage` was sent, which a match by text
 * requires.
 */
export function matchEcho(
  echo: Message,
  unechoedMessages: Message[],
  isNewerThan: (localMessage: Message) => boolean,
): Message {
  if (echo.role !== 'user' || !unechoedMessages.length) return echo;
  let index = unechoedMessages.findIndex(
    (localMessage) =>
      getSubmissionId(localMessage) && getSubmissionId(localMessage) === getSubmissionId(echo),
  );
  if (index < 0) {
    index = unechoedMessages.findIndex(
      (localMessage) =>
        !getSubmissionId(localMessage) &&
        (localMessage.sentText ?? getBody(localMessage)) === getBody(echo) &&
        isNewerThan(localMessage),
    );
  }
  const [localMessage] = index < 0 ? [] : unechoedMessages.splice(index, 1);
  return localMessage ? { ...echo, id: localMessage.id, serverId: echo.id } : echo;
}

export function applyAdmission(
  draft: DurableDraft,
  { submissionId }: Admission,
  messageId: string | undefined,
): void {
  const conversationId = draft.connection === 'live' ? draft.extra.conversationId : null;
  draft.setExtra({
    sends: [...draft.extra.sends, compact({ submissionId, messageId, conversationId })],
  });
  if (!findSettlement(draft, submissionId)) markRunning(draft, submissionId);

  const localMessage = messageId === undefined ? undefined : draft.message(messageId);
  if (!localMessage || getSubmissionId(localMessage) === submissionId) return;
  // Another client's message with the same text was mistaken for the echo, so undo that match.
  if (localMessage.serverId) {
    replaceMessage(draft, localMessage, {
      ...omit(localMessage, 'serverId'),
      id: localMessage.serverId,
    });
  }

  const echo = draft.messages.findLast(
    (message) => message.role === 'user' && getSubmissionId(message) === submissionId,
  );
  if (echo) {
    draft.removeMessage(localMessage.id);
    return replaceMessage(draft, echo, {
      ...echo,
      id: localMessage.id,
      serverId: echo.serverId ?? echo.id,
    });
  }
  // A reused idempotency key refers to a message that is already in the outbox.
  if (draft.outbox.some((candidate) => getSubmissionId(candidate) === submissionId)) {
    return draft.removeMessage(localMessage.id);
  }
  // A retry needs the idempotency key, which is in `sendOptions`.
  const { id, role, parts, sendOptions } = localMessage;
  draft.enqueue({
    id,
    role,
    parts,
    status: 'queued',
    undelivered: true,
    native: { submissionId },
    ...compact({ sendOptions }),
  });
  finalizeUnechoedMessages(draft);
}

/** A new turn clears the last error, unless a local message still has the status `failed`. */
export function clearStaleError(draft: DurableDraft, unechoedMessages: readonly Message[]): void {
  if (!unechoedMessages.some(({ status }) => status === 'failed')) draft.set({ error: null });
}

/**
 * Finalizes accepted messages that will get no echo: aborted while queued, or their log was lost.
 */
export function finalizeUnechoedMessages(draft: DurableDraft): void {
  for (const message of draft.outbox) {
    const submissionId = getSubmissionId(message);
    if (!submissionId || draft.extra.running.includes(submissionId)) continue;
    const settlement = findSettlement(draft, submissionId);
    draft.addMessage({ ...message, status: settlement ? toFinalStatus(settlement) : 'failed' });
  }
}

/** A user message has at most one text part. */
function getBody({ parts }: Message): string {
  return parts.find((part): part is TextPart => part.type === 'text')?.text ?? '';
}

function replaceMessage(draft: DurableDraft, message: Message, replacement: Message): void {
  const messages = draft.messages.map((candidate) =>
    candidate === message ? replacement : candidate,
  );
  draft.removeMessage(message.id);
  draft.reset(messages);
}
