import type { Draft, Message } from 'turnstream';
import { isEmptyReply } from 'turnstream/internal';
import type { A2AExtra } from './extra';
import { fromTask } from './from-wire';
import { getFinalStatus } from './task-status';
import type { A2ATask } from './wire';

/** Applies the tasks of a context. The reply of a last task that is running follows as events. */
export function applyHistory(tasks: readonly A2ATask[], draft: Draft<A2AExtra>): void {
  const wasLoaded = !!draft.extra.hasTaskList;
  draft.setExtra({ hasTaskList: true });
  if (!tasks.length) return;
  const messagesByTask = tasks.map((task, index) =>
    (index === tasks.length - 1 && !getFinalStatus(task.status)
      ? fromTask(task).filter(({ role }, position) => !position && role === 'user')
      : toEndedMessages(task)
    ).map(markListed),
  );
  const localMessages = draft.messages.filter(
    (message) => !message.undelivered && !isEmptyReply(message),
  );
  draft.reset(mergeMessages(localMessages, messagesByTask, wasLoaded));
}

/** Marks a message that no task has, until a history replaces it. */
export function markLocal(message: Message | undefined, draft: Draft): void {
  if (message) draft.updateMessage({ native: { isLocal: true } }, message.id);
}

export function isLocalMessage({ native }: Message, { hasTaskList }: A2AExtra): boolean {
  return !hasTaskList || !!native?.['isLocal'];
}

/** A storage deletes its copy once a load has changed the message, which an equal one would not. */
function markListed(message: Message): Message {
  return { ...message, native: { isLocal: false } };
}

function toEndedMessages(task: A2ATask): Message[] {
  const status = getFinalStatus(task.status) ?? 'interrupted';
  const messages = fromTask(task);
  if (messages.at(-1)?.role !== 'assistant') {
    return [...messages, { id: `${task.id}:reply`, role: 'assistant', parts: [], status }];
  }
  // An artifact does not record whether it got its last chunk.
  return messages.map((message, index) =>
    index === messages.length - 1 || message.metadata?.['artifact']
      ? { ...message, status }
      : message,
  );
}

/**
 * Keeps what only `local` has: the order of arrival, and the exchanges that created no task.
 *
 * @param wasLoaded - Whether `local` had the earlier tasks, so that an unknown one is the newer.
 */
function mergeMessages(
  local: readonly Message[],
  messagesByTask: readonly (readonly Message[])[],
  wasLoaded: boolean,
): Message[] {
  const getId = ({ id, serverId = id }: Message): string => serverId;
  const loadedById = new Map(messagesByTask.flat().map((message) => [message.id, message]));
  const firstMessages = new Set(messagesByTask.map(([first]) => first));
  const localIndexes = new Map(local.map((message, index) => [getId(message), index]));
  const updated = local.map((message) => loadedById.get(getId(message)) ?? message);
  const merged: Message[] = [];
  let nextIndex = 0;
  const mergeUntil = (end: number): void => {
    merged.push(...updated.slice(nextIndex, end));
    nextIndex = end;
  };
  const findLoadedIndex = (): number => {
    let index = nextIndex;
    while (index < updated.length && !loadedById.has(updated[index]?.id ?? '')) index++;
    return index;
  };
  for (const message of loadedById.values()) {
    const index = localIndexes.get(message.id);
    if (index === undefined) {
      if (wasLoaded && firstMessages.has(message)) mergeUntil(findLoadedIndex());
      merged.push(message);
    } else if (index >= nextIndex) mergeUntil(index + 1);
  }
  return merged.concat(updated.slice(nextIndex));
}
