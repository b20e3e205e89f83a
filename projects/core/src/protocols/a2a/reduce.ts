import {
  agentError,
  textOf,
  type Capabilities,
  type Draft,
  type Message,
  type Part,
} from 'turnstream';
import { compact, isEmptyReply, openReply } from 'turnstream/internal';
import type { A2AEvent } from './events';
import type { A2AExtra } from './extra';
import {
  fromArtifact,
  fromTask,
  fromWireMessage,
  getArtifactMessageId,
  toParts,
} from './from-wire';
import { applyHistory, markLocal } from './reduce-history';
import { getFinalStatus, getQuestionId } from './task-status';
import type { A2AAgentCard, A2ATask, A2ATaskStatus } from './wire';

type A2ADraft = Draft<A2AExtra>;

/** Each artifact, and each message of the agent, is one assistant message. */
export function reduce(event: A2AEvent, draft: A2ADraft): void {
  switch (event.type) {
    case 'artifactUpdate':
      return updateArtifact(event, draft);
    case 'statusUpdate':
      if (event.status.message && getFinalStatus(event.status) !== 'failed') {
        putReply(fromWireMessage(event.status.message), draft);
      }
      return applyStatus(event.taskId, event.status, draft);
    case 'task':
      return applyTask(event, draft);
    case 'message':
      draft.setExtra(compact({ contextId: event.contextId }));
      putReply(fromWireMessage(event), draft);
      markLocal(getUserMessage(draft), draft);
      markLocal(draft.message(event.messageId), draft);
      return draft.settle({ status: 'complete' });
    case 'history':
      return applyHistory(event.tasks, draft);
    case 'card':
      draft.setExtra({ card: event.card });
      return draft.set({ capabilities: toCapabilities(event.card) });
    case 'unknown':
      return;
  }
}

function toCapabilities({ defaultInputModes, skills }: A2AAgentCard): Capabilities {
  const skillModes = (skills ?? []).flatMap(({ inputModes }) => inputModes ?? []);
  const modes = [...(defaultInputModes ?? []), ...skillModes];
  // These modes stand for text and data parts.
  const files = modes.some((mode) => !/^(text(\/plain)?|application\/json)$/.test(mode));
  // Some cards have modes that are no media types, such as `file`.
  const isRestricted = files && modes.every((mode) => /^[^*]+\//.test(mode));
  return { answers: true, rewrite: false, files, ...(isRestricted && { fileTypes: modes }) };
}

function updateArtifact(
  { taskId, artifact, append, lastChunk }: A2AEvent & { type: 'artifactUpdate' },
  draft: A2ADraft,
): void {
  const { artifactId, parts } = artifact;
  const token = append && !lastChunk && parts?.length === 1 ? parts[0]?.text : undefined;
  // The usual update extends the reply, which saves building and hashing a message id per token.
  if (token && draft.part('text', artifactId)) {
    return draft.append('text', token, undefined, artifactId);
  }
  const id = getArtifactMessageId(taskId, artifact);
  if (!append || !draft.message(id)) putReply(fromArtifact(taskId, artifact), draft);
  else {
    for (const part of parts ?? []) {
      if (part.text != null) draft.append('text', part.text, id, artifactId);
      else {
        draft.closeText(id);
        for (const converted of toParts([part], artifact)) draft.appendPart(converted, id);
      }
    }
  }
  if (lastChunk) draft.closeText(id);
}

function applyTask(task: A2ATask, draft: A2ADraft): void {
  const { id, contextId, history, status } = task;
  for (const message of fromTask(task)) {
    if (message.role === 'assistant') putReply(message, draft);
    else if (!draft.message(message.id)) addUserMessage(message, draft);
    // Files get their URL here.
    else if (message.parts.some(({ type }) => type === 'file')) {
      draft.updateMessage({ parts: message.parts }, message.id);
    }
  }
  const lastMessage = draft.messages.at(-1);
  if (lastMessage?.role !== 'assistant') draft.addMessage();
  else draft.updateMessage({ status: 'streaming' }, lastMessage.id);
  const userMessage = getUserMessage(draft);
  const storedId = history?.find(({ role }) => role === 'ROLE_USER')?.messageId;
  // A server need not keep a task's history.
  if (!storedId && userMessage?.undelivered) markLocal(userMessage, draft);
  const messageId = storedId ?? userMessage?.id;
  draft.setExtra(compact({ contextId, task: compact({ id, messageId }) }));
  applyStatus(id, status, draft);
}

function getUserMessage({ messages }: A2ADraft): Message | undefined {
  return messages.findLast(({ role }) => role === 'user');
}

/** A task's first snapshot may lack its history, and the reply must still follow the message. */
function addUserMessage(message: Message, draft: A2ADraft): void {
  if (draft.reply && isEmptyReply(draft.reply)) draft.removeMessage(draft.reply.id);
  draft.addMessage(message);
}

/** Adds or replaces a message. An artifact's last text stays open for its next chunk. */
function putReply({ id, parts, metadata }: Message, draft: A2ADraft): void {
  openReply(draft, id);
  const isStreaming = draft.message(id)?.status === 'streaming';
  const openParts = parts.map((part, index): Part =>
    isStreaming && part.type === 'text' && part.id && index === parts.length - 1
      ? { ...part, streaming: true }
      : part,
  );
  draft.updateMessage(compact({ parts: openParts, metadata }), id);
}

function applyStatus(taskId: string, status: A2ATaskStatus, draft: A2ADraft): void {
  const { state, message } = status;
  draft.setExtra({ task: compact({ ...draft.extra.task, id: taskId, state }) });
  const finalStatus = getFinalStatus(status);
  if (!finalStatus) return;
  const text = message ? textOf(fromWireMessage(message)) : '';
  if (finalStatus === 'failed') {
    const isRejected = state === 'TASK_STATE_REJECTED';
    const reason = text || (isRejected && 'The agent rejected the task.');
    const error = agentError(reason, { code: state, retryable: !isRejected });
    return draft.settle({ status: 'failed', error });
  }
  const questionId = getQuestionId(taskId, status);
  if (questionId) {
    draft.openRequest({
      kind: 'question',
      id: questionId,
      ...(text && { title: text }),
      fields: [{ name: 'text', type: 'text', label: 'Answer', required: true }],
      native: { taskId },
    });
  }
  draft.settle({ status: finalStatus });
}
