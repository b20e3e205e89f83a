import type { Message } from 'turnstream';
import { toCreatedAtField } from 'turnstream/internal';
import { upsertOutputs, type RuntimeDraft } from './extra';
import {
  toNonTextParts,
  toTextAndToolParts,
  getContent,
  getMessageRef,
  toUsageFields,
} from './parts';
import type { RuntimeHistory, RuntimeMessage } from './wire';

interface HistoryEntry {
  readonly serverMessage: RuntimeMessage;
  readonly index: number;
}

/** Merges the server's history, without duplicating local messages or losing streamed text. */
export function mergeHistory(
  { messages, outputModules }: RuntimeHistory,
  draft: RuntimeDraft,
): void {
  const localMatches = matchLocalMessages(messages, draft);
  const mergedMessages = messages.map((serverMessage) =>
    toMessage(
      serverMessage,
      localMatches.get(serverMessage) ?? draft.message(serverMessage.messageRef),
    ),
  );
  draft.reset(preserveIncompleteReplies(mergedMessages, draft.messages));
  draft.setExtra({ artifacts: [], outputModules: [], historyKnown: true });
  upsertOutputs([...messages, { outputModules }], draft);
}

/**
 * Matches history messages to the user messages sent by this client, because a turn's events never
 * include their refs. An idempotency key is an exact match. The fallback is equal text after the
 * same preceding message with a known ref.
 */
function matchLocalMessages(
  history: readonly RuntimeMessage[],
  { messages, extra }: RuntimeDraft,
): Map<RuntimeMessage, Message> {
  const indexByRef = new Map(history.map(({ messageRef }, index) => [messageRef, index]));
  const unmatchedEntries = groupUnknownUserMessages(history, messages);
  const matches = new Map<RuntimeMessage, Message>();
  let startIndex = 0;
  const takeMatch = (matchKey: string): RuntimeMessage | undefined => {
    const entries = unmatchedEntries.get(matchKey) ?? [];
    const matchIndex = entries.findIndex(({ index }) => index >= startIndex);
    return matchIndex < 0 ? undefined : entries.splice(matchIndex, 1)[0]?.serverMessage;
  };
  for (const message of messages) {
    const historyIndex = indexByRef.get(getMessageRef(message) ?? '');
    if (historyIndex !== undefined) startIndex = historyIndex + 1;
    if (historyIndex !== undefined || message.role !== 'user') continue;

    // On the first history load, an old "yes" could be mistaken for an undelivered one.
    const canMatchByText = extra.historyKnown || !message.undelivered;
    const match =
      takeMatch(`key ${message.id}`) ??
      (canMatchByText && takeMatch(`text ${getContent(message)}`));
    if (match) matches.set(match, message);
  }
  return matches;
}

/** Groups the user messages with unknown refs by local idempotency key, or else by text. */
function groupUnknownUserMessages(
  history: readonly RuntimeMessage[],
  localMessages: readonly Message[],
): Map<string, HistoryEntry[]> {
  const knownRefs = new Set(localMessages.map(getMessageRef));
  const localKeys = new Set<unknown>(localMessages.map(({ id }) => id));
  const groups = new Map<string, HistoryEntry[]>();
  history.forEach((serverMessage, index) => {
    const { role, messageRef, idempotencyKey: key, content } = serverMessage;
    if (role !== 'user' || knownRefs.has(messageRef)) return;
    const matchKey = localKeys.has(key) ? `key ${key}` : `text ${content ?? ''}`;
    const group = groups.get(matchKey) ?? [];
    group.push({ serverMessage, index });
    groups.set(matchKey, group);
  });
  return groups;
}

function toMessage(serverMessage: RuntimeMessage, localMessage: Message | undefined): Message {
  const { messageRef, role, content, error } = serverMessage;
  const status = error ? 'failed' : 'complete';
  // The streamed message also has the tool calls, which a history may omit.
  const isUnchanged =
    localMessage?.status === status && getContent(localMessage) === (content ?? '');
  if (isUnchanged && role === 'assistant' && getMessageRef(localMessage) === messageRef) {
    return localMessage;
  }

  // A server may omit the files of a user message.
  const localFiles = serverMessage.files
    ? []
    : (localMessage?.parts.filter(({ type }) => type === 'file') ?? []);
  return {
    id: localMessage?.id ?? messageRef,
    ...(localMessage && localMessage.id !== messageRef && { serverId: messageRef }),
    role: role === 'user' || role === 'assistant' ? role : 'system',
    parts: [...toTextAndToolParts(serverMessage), ...localFiles, ...toNonTextParts(serverMessage)],
    status,
    ...toCreatedAtField(serverMessage.createdAt),
    ...(localMessage?.sendOptions && { sendOptions: localMessage.sendOptions }),
    ...toUsageFields(serverMessage.usage),
    native: { messageRef },
  };
}

/** Keeps each incomplete reply until the server's history has a reply at that position. */
function preserveIncompleteReplies(
  mergedMessages: readonly Message[],
  localMessages: readonly Message[],
): Message[] {
  const mergedIds = new Set(mergedMessages.map(({ id }) => id));
  const incompleteByPreviousId = new Map<string | undefined, Message>();
  localMessages.forEach((message, index) => {
    const isIncomplete = message.role === 'assistant' && message.status !== 'complete';
    // A reply without a ref could not be matched if the server replayed it.
    if (isIncomplete && getMessageRef(message) !== undefined && !mergedIds.has(message.id)) {
      incompleteByPreviousId.set(localMessages[index - 1]?.id, message);
    }
  });
  return mergedMessages.flatMap((message, index) => {
    const incompleteReply = incompleteByPreviousId.get(message.id);
    return incompleteReply && mergedMessages[index + 1]?.role !== 'assistant'
      ? [message, incompleteReply]
      : [message];
  });
}
