import type { Message } from 'turnstream';
import { isJsonEqual, toErrorData } from 'turnstream/internal';
import {
  matchEcho,
  getUnechoedMessages,
  clearStaleError,
  finalizeUnechoedMessages,
} from './reduce-echo';
import {
  INITIAL_EXTRA,
  findSettlement,
  setRunning,
  upsertMessages,
  type DurableDraft,
  type OwnSend,
} from './extra';
import { START_OFFSET } from './log-cursor';
import { indexSettlements, toOutcome } from './settlement';
import { isVisible, getSubmissionId, toMessages } from './from-wire';
import type { HistoryPage, Snapshot } from './wire';

/** Replaces the transcript, from the history or from a reset. */
export function applySnapshot(draft: DurableDraft, snapshot: Snapshot): void {
  const { extra } = draft;
  const { conversationId, settlements } = snapshot;
  const isSameLog = extra.conversationId === conversationId;
  const isUnsettled = (submissionId: string | undefined): submissionId is string =>
    submissionId !== undefined && !indexSettlements(settlements).has(submissionId);

  const snapshotMessages = toMessages(snapshot.messages, settlements);
  const unechoedMessages = getUnechoedMessages(draft);
  const initialUnechoedCount = unechoedMessages.length;
  const isNewer = (index: number, { sentAfter }: Message): boolean => {
    const anchorIndex =
      sentAfter === null ? -1 : snapshotMessages.findIndex(({ id }) => id === sentAfter);
    return sentAfter === null || anchorIndex >= 0
      ? index > anchorIndex
      : isUnsettled(getSubmissionId(snapshotMessages[index]));
  };
  const visibleMessages = snapshotMessages.flatMap((message, index) => {
    if (!isVisible(message)) return [];
    return draft.message(message.id)
      ? message
      : matchEcho(message, unechoedMessages, (localMessage) => isNewer(index, localMessage));
  });
  if (unechoedMessages.length < initialUnechoedCount) clearStaleError(draft, unechoedMessages);
  const hidden = snapshotMessages.filter((message) => !isVisible(message));
  const running = [
    ...snapshotMessages.map(getSubmissionId),
    ...(isSameLog
      ? extra.running
      : getUnconfirmedSends(draft).map(({ submissionId }) => submissionId)),
  ];

  // If the window starts within the loaded messages, the older loaded messages are kept.
  const firstId = snapshotMessages[0]?.id ?? '';
  const hasOverlap = !!draft.message(firstId) || extra.hidden.some(({ id }) => id === firstId);
  const shouldKeepOlder = isSameLog && !!snapshot.before && hasOverlap;
  const mergeWindow = (loadedMessages: readonly Message[], windowMessages: Message[]): Message[] =>
    shouldKeepOlder
      ? [...getMessagesBefore(windowMessages, loadedMessages), ...windowMessages]
      : windowMessages;
  const before = shouldKeepOlder ? extra.before : (snapshot.before ?? null);

  draft.reset(mergeWindow(draft.messages, visibleMessages));
  draft.setExtra({
    conversationId,
    before,
    settlements: reuseIfEqual(extra.settlements, settlements),
    hidden: reuseIfEqual(extra.hidden, mergeWindow(extra.hidden, hidden)),
  });
  draft.set({ hasOlder: before !== null });
  setRunning(draft, [...new Set(running.filter(isUnsettled))]);
  finalizeUnechoedMessages(draft);
  restoreLastError(draft, visibleMessages.at(-1));
}

export function applyPage(draft: DurableDraft, page: HistoryPage, cursor: string): void {
  const { conversationId, before, settlements, hidden } = draft.extra;
  // The transcript was replaced while the page request was in flight.
  if (page.conversationId !== conversationId || cursor !== before) return;
  const olderMessages = toMessages(page.messages, settlements, getAdjacentMessages(draft));
  const newMessages = olderMessages.filter(
    (message) => isVisible(message) && !draft.message(message.id),
  );
  draft.prepend(upsertMessages([], newMessages));
  draft.setExtra({
    before: page.before ?? null,
    hidden: [...olderMessages.filter((message) => !isVisible(message)), ...hidden],
  });
  draft.set({ hasOlder: !!page.before });
}

/**
 * Returns the loaded messages that can belong to a submission of an older page. Submissions run in
 * order, so they end at the first reply to a loaded user message.
 */
function getAdjacentMessages({ messages }: DurableDraft): Message[] {
  const laterSubmissionIds = new Set<string | undefined>();
  const endIndex = messages.findIndex((message) => {
    if (message.role === 'assistant') return laterSubmissionIds.has(getSubmissionId(message));
    laterSubmissionIds.add(getSubmissionId(message));
    return false;
  });
  return messages.slice(0, endIndex < 0 ? undefined : endIndex);
}

/** An absent conversation has no history to load, so its log is read from `START_OFFSET`. */
export function applyAbsence(draft: DurableDraft): void {
  // The first 404 may predate a local send, but the second cannot.
  const running = getUnconfirmedSends(draft).filter(({ missed }) => !missed);
  const sends = draft.extra.sends.map((send) =>
    running.includes(send) ? { ...send, missed: true as const } : send,
  );
  draft.reset([]);
  draft.setExtra({ ...INITIAL_EXTRA, offset: START_OFFSET, sends });
  draft.set({ hasOlder: false });
  setRunning(
    draft,
    running.map(({ submissionId }) => submissionId),
  );
  finalizeUnechoedMessages(draft);
}

/** Returns the running sends that may be in a newer log than the loaded one. */
function getUnconfirmedSends(draft: DurableDraft): OwnSend[] {
  const { sends, running } = draft.extra;
  return sends.filter(({ submissionId, conversationId, messageId = '' }) => {
    const isEchoed = draft.message(messageId)?.serverId !== undefined;
    return !conversationId && !isEchoed && running.includes(submissionId);
  });
}

function getMessagesBefore(
  windowMessages: readonly Message[],
  loadedMessages: readonly Message[],
): Message[] {
  const windowIds = new Set(windowMessages.map(({ id, serverId }) => serverId ?? id));
  const endIndex = loadedMessages.findIndex(({ id, serverId }) => windowIds.has(serverId ?? id));
  return loadedMessages.slice(0, endIndex < 0 ? undefined : endIndex);
}

function restoreLastError(draft: DurableDraft, lastMessage: Message | undefined): void {
  const settlement =
    lastMessage?.status === 'failed'
      ? findSettlement(draft, getSubmissionId(lastMessage))
      : undefined;
  const error = settlement && toOutcome(settlement).error;
  if (error) draft.set({ error: toErrorData(error) });
}

function reuseIfEqual<T>(current: T, next: T): T {
  return isJsonEqual(current, next) ? current : next;
}
