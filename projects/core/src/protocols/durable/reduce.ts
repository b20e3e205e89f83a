import type { Message } from 'turnstream';
import { compact, mergeJson } from 'turnstream/internal';
import {
  applyAdmission,
  matchEcho,
  getUnechoedMessages,
  clearStaleError,
  finalizeUnechoedMessages,
} from './reduce-echo';
import type { DurableEvent } from './events';
import {
  findSettlement,
  markRunning,
  setRunning,
  upsertMessages,
  type DurableDraft,
} from './extra';
import { applyAbsence, applyPage, applySnapshot } from './reduce-history';
import { toOutcome, toSettlement } from './settlement';
import {
  isVisible,
  toToolResult,
  getSubmissionId,
  toMessage,
  toPart,
  parseUsage,
} from './from-wire';
import type { Chunk, DurableMessage, Settlement } from './wire';

export function reduce(event: DurableEvent, draft: DurableDraft): void {
  switch (event.type) {
    case 'unknown':
      return;
    case 'offset':
      return draft.setExtra({ offset: event.offset });
    case 'stream-checkpoint':
      return draft.setExtra({ incarnation: event.incarnation });
    case 'connection':
      if (event.status === 'absent') applyAbsence(draft);
      return draft.set({ connection: event.status });
    case 'snapshot': {
      const { offset, incarnation = null } = event.snapshot;
      applySnapshot(draft, event.snapshot);
      if (draft.connection !== 'live') draft.set({ connection: 'connecting' });
      return draft.setExtra({ offset, incarnation, position: null });
    }
    case 'page':
      return applyPage(draft, event.page, event.cursor);
    case 'admitted':
      return applyAdmission(draft, event.admission, event.messageId);
    default:
      applyChunk(event, draft);
      return draft.setExtra({ position: event.position });
  }
}

function applyChunk(chunk: Chunk, draft: DurableDraft): void {
  switch (chunk.type) {
    case 'message-delta':
      return draft.append(chunk.kind, chunk.delta, chunk.messageId);
    case 'conversation-reset':
      return applySnapshot(draft, chunk.snapshot);
    case 'message-appended':
      return appendMessage(draft, chunk.message);
    case 'message-started':
      return startReply(draft, chunk);
    case 'tool-input': {
      const { messageId, toolCallId, toolName, input } = chunk;
      if (draft.part('tool', toolCallId, messageId)) return;
      return draft.addPart(
        toPart({ type: 'dynamic-tool', state: 'input-available', toolCallId, toolName, input }),
        messageId,
      );
    }
    case 'tool-output':
      return draft.updateTool(
        chunk.toolCallId,
        toToolResult({ ...chunk, state: 'output-available' }),
      );
    case 'tool-output-error':
      return draft.updateTool(chunk.toolCallId, toToolResult({ ...chunk, state: 'output-error' }));
    case 'data-part':
      return draft.addPart(
        toPart({ type: `data-${chunk.name}`, data: chunk.data }),
        chunk.messageId,
      );
    case 'message-metadata':
      return mergeMetadata(draft, chunk.messageId, chunk.metadata);
    case 'message-completed':
      if (chunk.usage) mergeMetadata(draft, chunk.messageId, { usage: chunk.usage });
      return draft.closeText(chunk.messageId);
    case 'submission-settled':
      return applySettlement(draft, toSettlement(chunk));
  }
}

function appendMessage(draft: DurableDraft, wireMessage: DurableMessage): void {
  const message = toMessage(wireMessage);
  if (!isVisible(message)) return appendHidden(draft, message);
  const existingMessage = draft.message(message.id);
  if (existingMessage) {
    return draft.addMessage(
      compact({
        ...message,
        id: existingMessage.id,
        serverId: existingMessage.serverId,
        status: existingMessage.status,
      }),
    );
  }

  const unechoedMessages = getUnechoedMessages(draft);
  const echo = matchEcho(message, unechoedMessages, () => true);
  // A message that was marked undelivered moves to its position in the server's log.
  if (!draft.outbox.some(({ id }) => id === echo.id)) draft.removeMessage(echo.id);
  draft.addMessage(echo);
  markRunning(draft, wireMessage.submissionId);
  clearStaleError(draft, unechoedMessages);
}

function appendHidden(draft: DurableDraft, message: Message): void {
  const { hidden } = draft.extra;
  draft.setExtra({ hidden: upsertMessages(hidden, [message]) });
  if (draft.extra.hidden.length === hidden.length) return;
  const submissionId = getSubmissionId(message);
  if (!findSettlement(draft, submissionId)) markRunning(draft, submissionId);
}

function startReply(draft: DurableDraft, chunk: Extract<Chunk, { type: 'message-started' }>): void {
  const { messageId: id, turnId, timestamp, model, submissionId = draft.extra.running[0] } = chunk;
  if (draft.message(id)) return;
  // Before Flue 2, the time and the model belong in the metadata.
  const dialectFields = draft.extra.incarnation
    ? { timestamp, metadata: chunk.metadata }
    : { metadata: compact({ ...chunk.metadata, timestamp, model }) };
  const message = toMessage({
    id,
    role: 'assistant',
    parts: [],
    submissionId,
    turnId,
    ...dialectFields,
  });
  draft.addMessage({ ...message, status: 'streaming' });
  markRunning(draft, submissionId);
}

function mergeMetadata(
  draft: DurableDraft,
  messageId: string,
  patch: Readonly<Record<string, unknown>>,
): void {
  const metadata = mergeJson(draft.message(messageId)?.metadata, patch);
  draft.updateMessage(compact({ metadata, usage: parseUsage(metadata['usage']) }), messageId);
}

function applySettlement(draft: DurableDraft, settlement: Settlement): void {
  const { submissionId } = settlement;
  const { running, settlements } = draft.extra;
  const index = running.includes(submissionId)
    ? -1
    : settlements.findIndex((candidate) => candidate.submissionId === submissionId);
  draft.setExtra({
    settlements: index < 0 ? settlements.concat([settlement]) : settlements.with(index, settlement),
  });

  // A turn's final status is set on its last reply, or on the user message if it has no reply.
  const [lastMessage, ...earlierMessages] = findSubmissionMessages(draft.messages, submissionId);
  draft.settle(
    { status: 'complete' },
    earlierMessages.filter(({ status }) => status === 'streaming').map(({ id }) => id),
  );
  draft.settle(toOutcome(settlement), lastMessage ? [lastMessage.id] : []);
  setRunning(
    draft,
    running.filter((candidate) => candidate !== submissionId),
  );
  finalizeUnechoedMessages(draft);
}

/**
 * Returns the messages newest first. The search stops at an earlier submission's finished reply.
 */
function findSubmissionMessages(messages: readonly Message[], submissionId: string): Message[] {
  const matches: Message[] = [];
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index] as Message;
    const isReply = message.role === 'assistant';
    if (isReply && !getSubmissionId(message) && message.status === 'streaming') {
      matches.push(message);
    } else if (getSubmissionId(message) === submissionId && !message.undelivered) {
      matches.push(message);
    } else if (isReply && message.status !== 'streaming') break;
  }
  return matches;
}
