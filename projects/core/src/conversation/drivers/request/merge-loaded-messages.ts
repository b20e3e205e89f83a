import type { Message, ToolPart } from '../../../model/message';
import { findNextUserIndex, getToolCalls, hasId, isWaiting, textOf } from '../../../model/messages';
import type { MessageTree } from '../../../state/message-tree';
import type { EngineState } from '../../store/engine-state';
import { restorePositions } from '../../store/positions';
import { importHistory } from '../../store/reduce-history';
import { isDelivered } from '../../store/reduce-turns';
import { selectReply } from '../../store/selectors';
import { deleteTurns, findTurnByMessage, setTurns } from '../../store/turn-records';

/**
 * Applies the app's history to the branch that has its messages. The history wins, except for what
 * it cannot know yet: the user's selection, unfinished exchanges, and the progress of calls.
 */
export function mergeLoadedMessages(state: EngineState, history: readonly Message[]): void {
  const { draft, tree } = state;
  const { messages, turnRecords } = importHistory(history);
  const { matchedMessages, restoreSelection } = matchMessages(tree, messages);
  const previousMessages = tree.messages;
  draft.reset(addUnfinishedExchanges(state, matchedMessages));
  state.watchedMessageIds.clear();
  restorePositions(state, previousMessages);
  restoreSelection?.();
  draft.trackAll();

  const newTurns = turnRecords.filter(({ messageId }) => !findTurnByMessage(state, messageId));
  setTurns(state, [...newTurns, ...draft.turnRecords]);
  deleteTurns(
    state,
    ({ status, messageId }) => status === 'suspended' && !draft.message(messageId),
  );
  for (const request of draft.requests) {
    const callId = request.kind === 'approval' ? request.toolCallId : undefined;
    const call = callId === undefined ? undefined : draft.tool(callId);
    const isOpen = callId === undefined ? draft.reply : call && isWaiting(call);
    if (!isOpen) draft.closeRequest(request.id);
  }
}

/** Selects the branches that have the loaded messages, and chooses the newer copy of each. */
function matchMessages(
  tree: MessageTree,
  loadedMessages: readonly Message[],
): { matchedMessages: Message[]; restoreSelection: (() => void) | undefined } {
  let restoreSelection: (() => void) | undefined;
  let nextIndex = 0;
  const findLocal = (loaded: Message): Message | undefined => {
    // An app's rows may have no ids, or their own, so the next message can match by its text.
    const isSameText = (local: Message): boolean =>
      !local.undelivered && local.role === loaded.role && textOf(local) === textOf(loaded);
    for (const active of tree.get(loaded.id) ? [] : iterateCandidates(tree, nextIndex)) {
      const siblings = tree.getSiblings(active);
      const match =
        siblings.find(({ id }) => id === loaded.id) ?? [active, ...siblings].find(isSameText);
      if (!match) continue;
      tree.selectBranch(active.id, siblings.indexOf(match));
      if (match !== active) {
        restoreSelection ??= () => tree.selectBranch(match.id, siblings.indexOf(active));
      }
      return match;
    }
    return tree.get(loaded.id);
  };
  const matchedMessages = loadedMessages.map((loaded) => {
    const local = findLocal(loaded);
    if (!local) return loaded;
    nextIndex = tree.getIndex(local.id) + 1;
    if (isNewer(local, loaded)) return local;
    return local.serverId === loaded.id ? loaded : { ...loaded, id: local.id };
  });
  return { matchedMessages, restoreSelection };
}

/** The message at `start`, and those after it up to the first that the agent has. */
function* iterateCandidates({ messages }: MessageTree, start: number): Generator<Message> {
  for (let index = start; index < messages.length; index++) {
    const message = messages[index] as Message;
    yield message;
    if (!message.undelivered) return;
  }
}

/** Taking an outdated copy would run a call again, or ask again for an approval that was closed. */
function isNewer(local: Message, loaded: Message): boolean {
  if (local.undelivered) return false;
  const loadedCalls = getToolCalls([loaded]);
  const hasAllText = textOf(local).startsWith(textOf(loaded));
  const isTextOnly = loaded.parts.every(({ type }) => type === 'text');
  if (isTextOnly && textOf(local) === textOf(loaded)) return true;
  return getToolCalls([local]).some((call) => {
    const loadedCall = loadedCalls.find(({ id }) => id === call.id);
    return loadedCall ? getProgress(call) > getProgress(loadedCall) : hasAllText;
  });
}

function getProgress(call: ToolPart): number {
  if (isWaiting(call)) return 1;
  if (call.status !== 'running' && call.status !== 'unknown') return 3;
  return call.approval || call.outcomeCode ? 2 : 0;
}

/** An app saves an exchange when it completes, so an unfinished one may be missing from its history. */
function addUnfinishedExchanges(state: EngineState, loaded: readonly Message[]): Message[] {
  const messages = loaded.slice();
  const unfinishedIds = new Set([
    ...state.draft.turnRecords.map(({ messageId }) => messageId),
    ...state.watchedMessageIds,
  ]);
  for (const userMessage of state.tree.messages.filter(
    ({ id }) => unfinishedIds.has(id) && isDelivered(state, id),
  )) {
    const reply = selectReply(state, userMessage.id);
    const start = messages.findIndex(({ id }) => hasId(userMessage, id)) + 1;
    if (!start) messages.push(userMessage, ...reply);
    else if (findNextUserIndex(messages, start) === start) messages.splice(start, 0, ...reply);
  }
  return messages;
}
