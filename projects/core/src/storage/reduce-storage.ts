import type { EngineState } from '../conversation/store/engine-state';
import { restorePositions } from '../conversation/store/positions';
import { suspendTurn } from '../conversation/store/reduce-history';
import { recoverTurns } from '../conversation/drivers/request/reduce-load';
import { isDelivered, sortQueue } from '../conversation/store/reduce-turns';
import { isPending, setTurns, updateTurn } from '../conversation/store/turn-records';
import { StreamError, createAbortedError, toErrorData } from '../errors/stream-error';
import { isOutgoing, textOf } from '../model/messages';
import { toReply } from '../model/reply';
import type { TurnRecord } from '../model/turn-record';
import { restoreNodes } from '../state/message-nodes';
import { omit } from '../util/omit';
import { describeMissingFiles } from './describe-missing-files';
import { isLocalNode } from './local-node';
import type { Replica, StoredNode, StoredTurn } from './replica';

/* How the replica reaches a conversation's state: when it opens, and when another tab changes it. */

/**
 * @param hasOtherTabs - Whether a pending turn may be running in another tab.
 * @param shownMessageId - Selects the branches that lead to this message.
 */
export function applyReplica(
  state: EngineState,
  replica: Replica,
  hasOtherTabs: boolean,
  shownMessageId?: string,
): void {
  const { draft, definition } = state;
  const { nodes, turns, requests, extra } = replica.toState();
  const isRestoring = state.phase === 'restoring';
  // While restoring, the turns of this page are not yet in the replica.
  const ownTurns = isRestoring
    ? draft.turnRecords.filter(({ messageId }) => state.contents.has(messageId))
    : draft.pendingTurns.filter((turn) => keepOwnTurn(state, replica, turn));
  const ownMessageIds = new Set(ownTurns.map(({ messageId }) => messageId));
  let otherTurns = turns.filter(({ messageId }) => !ownMessageIds.has(messageId));

  if (definition.history === 'client') {
    const shownNodes = shownMessageId ? selectAncestors(replica, nodes, shownMessageId) : nodes;
    applyTree(state, shownNodes, ownMessageIds);
    state.isWatching = hasOtherTabs && otherTurns.some(({ status }) => status === 'running');
    draft.requests = requests.length || draft.requests.length ? requests : draft.requests;
    if (extra) draft.setExtra(extra);
    // The app's load waits for these turns, and then starts before the app has saved them.
    if (hasOtherTabs && (isRestoring || state.loads[0]?.source === 'app')) {
      for (const turn of otherTurns.filter(isPending)) state.watchedMessageIds.add(turn.messageId);
    }
  } else {
    // The server shows the messages that another tab is sending, once it has them.
    const unsentNodes = nodes.filter((node) => !isLocalNode(node));
    const shownNodes = unsentNodes.filter(
      ({ message }) => !ownMessageIds.has(message.id) && (isRestoring || !isOutgoing(message)),
    );
    applyUnsentMessages(state, shownNodes, ownMessageIds);
    otherTurns = otherTurns.filter(({ messageId }) => draft.message(messageId)?.undelivered);
  }

  // The record of a delivered message in a server history is known only here.
  const unstoredTurns = draft.turnRecords.filter(
    (turn) =>
      definition.history === 'server' &&
      !isRestoring &&
      !isPending(turn) &&
      isDelivered(state, turn.messageId),
  );
  const importTurn = (turn: StoredTurn): TurnRecord =>
    hasOtherTabs && isPending(turn)
      ? { ...omit(turn, 'ownerId'), status: 'remote' }
      : suspendTurn(omit(turn, 'ownerId'));
  setTurns(state, [...unstoredTurns, ...otherTurns.map(importTurn), ...ownTurns]);
  sortQueue(state);
  restoreFiles(state, nodes, ownMessageIds);
  if (state.isWatching) draft.set({ error: null });
}

/** Applies a replica whose first read failed to an idle conversation, as opening it would have. */
export function applyLateReplica(
  state: EngineState,
  replica: Replica,
  hasOtherTabs: boolean,
): void {
  const { draft, definition } = state;
  if (draft.snapshot().error?.code === 'storage_error') draft.set({ error: null });
  // An empty replica would remove a starting history, which is not stored until it changes.
  if (replica.nodes.size) applyReplica(state, replica, hasOtherTabs);
  state.hasTurnLock = !hasOtherTabs;
  if (definition.history === 'client' && state.hasTurnLock) recoverTurns(state);
}

/** Shows the new content of messages that have kept their position, such as a streaming reply. */
export function applyMessages(
  { tree, draft }: EngineState,
  replica: Replica,
  ids: readonly string[],
): void {
  for (const id of ids) {
    const message = replica.nodes.get(id)?.message;
    if (message && draft.message(id)) tree.update(message);
  }
}

/**
 * While this tab writes a reply, the transcript must stay as it is, but for what waits below it.
 *
 * @returns The ids of the messages that were taken from the replica.
 */
export function applyOutbox({ tree, draft }: EngineState, replica: Replica): string[] {
  const ownMessageIds = new Set(draft.pendingTurns.map(({ messageId }) => messageId));
  const queuedIds = [...replica.turns.values()]
    .filter(({ status }) => status === 'queued')
    .map(({ messageId }) => messageId);
  const ids = [
    ...tree.outbox.map(({ id }) => id),
    ...queuedIds.filter((id) => !draft.message(id) && !tree.reservedIds.has(id)),
  ].filter((id) => !ownMessageIds.has(id));
  for (const id of ids) {
    const message = replica.nodes.get(id)?.message;
    if (message) tree.enqueue([message]);
    else tree.remove(id);
  }
  return ids;
}

/**
 * Takes over the turns of a tab that has closed or crashed, as a reload would.
 *
 * @param wasSeen - Whether that tab was open at the same time as this one.
 */
export function adoptTurns(
  state: EngineState,
  replica: Replica,
  ownerId: string | undefined,
  wasSeen: boolean,
): void {
  const { draft } = state;
  const isAdopted = ({ status, messageId }: TurnRecord): boolean =>
    status === 'remote' &&
    (ownerId === undefined || replica.turns.get(messageId)?.ownerId === ownerId);
  setTurns(
    state,
    draft.turnRecords.map((turn) => (isAdopted(turn) ? suspendTurn(turn) : turn)),
  );
  state.isWatching = false;
  // The app's history comes first, and recovers the turns when it has loaded.
  if (state.loads[0]?.source === 'app') return;
  recoverTurns(state);
  if (wasSeen && draft.pendingTurns[0]?.status !== 'running') {
    const message = 'The tab that was getting this reply has been closed.';
    draft.set({ error: toErrorData(new StreamError('stream_interrupted', message)) });
  }
}

/** Returns `nodes` with a message and its ancestors selected among their siblings. */
function selectAncestors(
  replica: Replica,
  nodes: readonly StoredNode[],
  messageId: string,
): readonly StoredNode[] {
  const ancestors = new Set<StoredNode>();
  let node = replica.nodes.get(messageId);
  for (; node && !ancestors.has(node); node = replica.nodes.get(node.parentId ?? '')) {
    ancestors.add(node);
  }
  const parentIds = new Set([...ancestors].map(({ parentId }) => parentId));
  return nodes.map((other) => {
    if (!parentIds.has(other.parentId)) return other;
    return ancestors.has(other) ? { ...other, isSelected: true } : omit(other, 'isSelected');
  });
}

function applyTree(
  state: EngineState,
  nodes: readonly StoredNode[],
  ownMessageIds: ReadonlySet<string>,
): void {
  const { tree, draft } = state;
  if (state.phase === 'restoring') {
    tree.moveToOutbox(tree.messages.findIndex(({ id }) => ownMessageIds.has(id)));
  } else tree.outbox = [];
  restoreNodes(tree, nodes);
  tree.moveToOutbox(tree.messages.findLastIndex((message) => !isOutgoing(message)) + 1);
  draft.set({ busy: false });
  draft.trackAll();
  const hasMissingFiles = nodes.some(({ message }) =>
    message.parts.some((part) => 'notStored' in part),
  );
  state.toSentMessage = hasMissingFiles ? describeMissingFiles : undefined;
}

function applyUnsentMessages(
  state: EngineState,
  nodes: readonly StoredNode[],
  ownMessageIds: ReadonlySet<string>,
): void {
  const { tree, draft, storedPositions } = state;
  const ids = new Set(nodes.map(({ message }) => message.id));
  for (const message of state.phase === 'restoring' ? [] : draft.snapshot().messages) {
    const isGone =
      message.undelivered &&
      !isOutgoing(message) &&
      !ids.has(message.id) &&
      !ownMessageIds.has(message.id);
    if (isGone) tree.remove(message.id);
  }
  // A tab that kept its own copy would store it as a change, and the tabs would never stop.
  for (const node of nodes) {
    if (!draft.message(node.message.id)?.undelivered) continue;
    tree.update(node.message);
    storedPositions.set(node.message.id, node);
  }
  const previousMessages = tree.messages;
  const newNodes = nodes.filter(({ message }) => !draft.message(message.id));
  if (!newNodes.length) return;
  for (const node of newNodes) storedPositions.set(node.message.id, node);
  tree.replace([...tree.messages, ...newNodes.map(({ message }) => message)]);
  // Otherwise the history has yet to load.
  if (previousMessages.length) restorePositions(state, previousMessages);
}

function restoreFiles(
  { contents }: EngineState,
  nodes: readonly StoredNode[],
  ownMessageIds: ReadonlySet<string>,
): void {
  for (const { message, files } of nodes) {
    if (files && !ownMessageIds.has(message.id)) {
      contents.set(message.id, { input: { text: textOf(message), files }, parts: message.parts });
    }
  }
}

/** Ends a pending turn of this tab if another tab has removed its message, or taken over its turn. */
function keepOwnTurn(state: EngineState, replica: Replica, turn: TurnRecord): boolean {
  const { draft, definition } = state;
  const stored = replica.turns.get(turn.messageId);
  if (definition.history === 'server' || !draft.message(turn.messageId)) return true;
  const isOwned =
    stored?.id === turn.id ? isPending(stored) : stored?.status === 'queued' && turn.id < stored.id;
  // A tab that is writing a reply has no record of this turn, so it removes only the message.
  if (isOwned && !replica.deletedIds.has(turn.messageId)) return true;
  const error = replica.nodes.has(turn.messageId)
    ? new StreamError('conflict', 'Another tab has taken over this message.')
    : createAbortedError();
  const status = error.code === 'aborted' ? 'stopped' : 'failed';
  state.results.push({ turnId: turn.id, status, reply: toReply([], draft), error });
  return false;
}

/**
 * A load waits for the running turn, but another tab may have answered what that turn waits for.
 * Without its requests the turn runs again, and the replay opens those that the server still has.
 */
export function replayWaitingTurn(state: EngineState): void {
  const { draft, definition } = state;
  const [turn] = draft.pendingTurns;
  if (definition.history === 'client' || !definition.replaysByKey || definition.respond) return;
  const isWaiting =
    turn?.status === 'running' && !turn.answers.length && draft.connection === 'idle';
  if (!isWaiting || draft.requests.some((request) => 'local' in request)) return;
  for (const { id } of draft.requests) draft.closeRequest(id);
  updateTurn(state, turn, { isRetry: true });
}
