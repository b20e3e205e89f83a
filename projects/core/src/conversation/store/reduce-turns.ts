import { getOutcomeError, type Outcome } from '../../errors/outcome';
import { toErrorData, withPartial } from '../../errors/stream-error';
import type { FinalStatus, Message } from '../../model/message';
import { isOutgoing } from '../../model/messages';
import { toReply } from '../../model/reply';
import type { TurnRecord } from '../../model/turn-record';
import { compact } from '../../util/omit';
import type { Submission } from './actions';
import type { EngineState } from './engine-state';
import { switchBranch } from './switch-branch';
import { takeMetrics } from './turn-metrics';
import { deleteTurns, isUnfinished, setTurns, updateTurn } from './turn-records';

/* The start and the end of a turn, for every driver. */

/** A stop by this client. The server may not know of it yet. */
export const STOPPED: Outcome = { status: 'stopped' };

export function submitTurns(state: EngineState, submissions: readonly Submission[]): void {
  const { draft, tree } = state;
  draft.set({ error: null });
  for (const { turn, content, retriedMessageId, editedMessage } of submissions) {
    if (editedMessage) switchBranch(state, () => tree.addBranch(editedMessage.id, turn.messageId));
    if (retriedMessageId === undefined) dismissEndedTurns(state);
    // The text moves to the new message.
    else if (retriedMessageId !== turn.messageId && draft.message(retriedMessageId)?.undelivered) {
      tree.remove(retriedMessageId);
    }
    if (content.parts && turn.status === 'queued' && !turn.pendingRewind) {
      showMessage(state, turn, compact({ parts: content.parts, metadata: content.metadata }));
    }
    const isReplaced = ({ messageId }: TurnRecord): boolean =>
      messageId === retriedMessageId || messageId === turn.messageId;
    setTurns(state, [...draft.turnRecords.filter((other) => !isReplaced(other)), turn]);
    state.contents.set(turn.messageId, content);
  }
  if (submissions[0]?.retriedMessageId !== undefined) sortQueue(state);
}

/** A retried message keeps its position, so its turn runs before those of the messages below it. */
export function sortQueue(state: EngineState): void {
  const { messages, turnRecords } = state.draft.snapshot();
  const getIndex = ({ messageId }: TurnRecord): number =>
    messages.findLastIndex(({ id }) => id === messageId);
  const queuedTurns = turnRecords.filter(({ status }) => status === 'queued');
  const otherTurns = turnRecords.filter(({ status }) => status !== 'queued');
  setTurns(state, [...otherTurns, ...queuedTurns.sort((a, b) => getIndex(a) - getIndex(b))]);
}

/** Ends turns together, so that every listener sees the state with all of them ended. */
export function endTurns(state: EngineState, turns: readonly TurnRecord[], outcome: Outcome): void {
  const { draft, driver } = state;
  const { status } = outcome;
  for (const turn of turns) {
    const reply = toReply(driver.endTurn(state, turn, outcome), draft);
    const error = status === 'complete' ? undefined : withPartial(getOutcomeError(outcome), reply);
    state.results.push({
      turnId: turn.id,
      status,
      reply,
      error,
      metrics: takeMetrics(state, turn, reply.usage),
    });
    if (error && status !== 'stopped') draft.set({ error: toErrorData(error) });
    if (error) updateTurn(state, turn, { status });
    else deleteTurns(state, (other) => other.id === turn.id || isSuperseded(state, other));
  }
}

/** @param isAbort - The stop comes from a `signal`, so `retry()` does not repeat these turns. */
export function stopTurns(
  state: EngineState,
  turns: readonly TurnRecord[],
  isAbort: boolean,
): void {
  endTurns(state, turns, STOPPED);
  if (isAbort) for (const turn of turns) updateTurn(state, turn, { isDismissed: true });
}

/** Whether the message is in the active path, and the agent is known to have it. */
export function isDelivered({ draft }: EngineState, messageId: string): boolean {
  const message = draft.message(messageId);
  return !!message && !message.undelivered;
}

/** Shows a turn's final status on its user message, for a turn without a reply. */
export function markEnded({ draft }: EngineState, messageId: string, status: FinalStatus): void {
  const isUnsent = draft.message(messageId)?.undelivered && status === 'interrupted';
  draft.updateMessage({ status: isUnsent ? 'failed' : status }, messageId);
}

/** Once a later turn has completed, only an undelivered message needs its record. */
function isSuperseded(state: EngineState, { status, messageId }: TurnRecord): boolean {
  return isUnfinished(status) && isDelivered(state, messageId);
}

/** A new message shows that the user has moved on from a stop, and from turns that are not shown. */
function dismissEndedTurns(state: EngineState): void {
  deleteTurns(state, (turn) => isUnfinished(turn.status) && isDetached(state, turn));
  for (const turn of state.draft.turnRecords) {
    if (turn.status === 'stopped' && !turn.isDismissed) {
      updateTurn(state, turn, { isDismissed: true });
    }
  }
}

/** Whether nothing in the transcript shows that this turn is unfinished. */
export function isDetached(state: EngineState, { messageId, pendingRewind }: TurnRecord): boolean {
  if (pendingRewind === 'branch') return true;
  if (state.draft.message(messageId)) return false;
  const content = state.contents.get(messageId);
  // In a client history, a message with parts is on another branch.
  return !!content && (!content.parts || state.definition.history === 'server');
}

function showMessage(
  state: EngineState,
  turn: TurnRecord,
  content: Pick<Message, 'parts' | 'metadata'>,
): void {
  const { draft, tree, definition } = state;
  const { messageId: id, idempotencyKey } = turn;
  const fields = { status: state.driver.selectSendStatus(state), undelivered: true } as const;
  // A retried message keeps what its first attempt gave it, such as its uploads.
  const existing = draft.message(id);
  if (!existing) {
    const sendOptions = { ...turn.options, ...(idempotencyKey !== id && { idempotencyKey }) };
    const optionFields = Object.keys(sendOptions).length > 0 && { sendOptions };
    return tree.enqueue([
      {
        id,
        role: 'user',
        ...content,
        ...fields,
        createdAt: Date.now(),
        ...optionFields,
      },
    ]);
  }
  if (definition.history === 'server') {
    // The server appends it, so it keeps its position only above messages that stay unsent.
    const { messages } = draft.snapshot();
    const following = messages.slice(messages.indexOf(existing) + 1);
    if (following.every((message) => message.undelivered && !isOutgoing(message))) {
      tree.moveToOutbox(tree.getIndex(id));
    } else {
      tree.remove(id);
    }
    state.storedPositions.delete(id);
  }
  tree.update({ ...existing, ...fields });
}
