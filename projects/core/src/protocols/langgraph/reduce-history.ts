import { resetBranches, type Draft, type Message } from 'turnstream';
import { addValues, getTipId, toGraphValues } from './branch-values';
import type { LangGraphEvent } from './events';
import type { LangGraphExtra } from './extra';
import { createEmptyReply, fromWireMessages } from './from-wire';
import { getInterrupts, getMessages, type LangGraphThreadState } from './wire';

/** Shows the thread's current branch, unless the user has selected another and the thread is idle. */
export function applyHistory(
  { head, branches, runId }: LangGraphEvent & { type: 'history' },
  draft: Draft<LangGraphExtra<object>>,
): void {
  const isActive = !!runId || getInterrupts(head).length > 0;
  const toPath = (state: LangGraphThreadState): Message[] => {
    const isRunning = isActive && state === head;
    const messages = fromWireMessages(getMessages(state), draft, isRunning);
    return isRunning || state !== head ? messages : markUnfinishedTurn(messages, state);
  };
  const tips = branches.map((state) => ({
    path: toPath(state),
    values: toGraphValues(state.values ?? {}),
  }));
  const valuesById = new Map(tips.map(({ path, values }) => [getTipId(path), values]));
  const paths = tips.map(({ path }) => addValues(path, valuesById));
  const lastShown = draft.messages.findLast(({ undelivered }) => !undelivered);
  const hasLastShown = (path: readonly Message[]): boolean =>
    path.some(({ id }) => id === lastShown?.id || id === lastShown?.serverId);
  const headIndex = branches.indexOf(head);
  const showsHead = isActive || hasLastShown(paths[headIndex] ?? []);
  const shownIndex = showsHead ? -1 : paths.findLastIndex(hasLastShown);
  const selectedIndex = shownIndex < 0 ? headIndex : shownIndex;
  resetBranches(draft, paths, paths[selectedIndex] ?? []);
  draft.setExtra({ values: tips[selectedIndex]?.values ?? {} });
}

/** A thread with nodes left to run, and no run or interrupt, has failed or was stopped. */
function markUnfinishedTurn(messages: Message[], { next, tasks }: LangGraphThreadState): Message[] {
  const lastMessage = messages.at(-1);
  // A node that fails after its interrupt is not in `next`.
  const hasFailed = tasks?.some(({ error }) => error);
  if (!(hasFailed || next?.length) || lastMessage?.status !== 'complete') return messages;
  const status = hasFailed ? 'failed' : 'stopped';
  return lastMessage.role === 'user'
    ? [...messages, createEmptyReply(lastMessage, status)]
    : messages.with(-1, { ...lastMessage, status });
}
