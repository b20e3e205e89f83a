import { isWaiting } from '../../../model/messages';
import type { ApprovalRequest } from '../../../model/request';
import type { TurnRecord } from '../../../model/turn-record';
import { compact } from '../../../util/omit';
import type { StopRequest } from '../../store/actions';
import type { EngineState, LoadJob } from '../../store/engine-state';
import { selectReply } from '../../store/selectors';
import { createMessageIdentity } from '../../store/turn-records';
import { selectReplyToKeep } from './rewind';

/** What the driver runs now: a turn, by its id, or a load. */
export function selectJob(state: EngineState): string | LoadJob | undefined {
  const [turn] = state.draft.pendingTurns;
  if (state.phase !== 'open' || state.isWatching) return undefined;
  const turnId = state.hasTurnLock ? turn?.id : undefined;
  if (turn?.status === 'running') return turnId;
  // A stop that reached the server after the next request would stop that one.
  return state.loads[0] ?? (state.pendingStopCount ? undefined : turnId);
}

export function selectRetryFields(
  state: EngineState,
  failedTurn: TurnRecord,
): Partial<TurnRecord> | undefined {
  const { draft, definition } = state;
  const { messageId, status, delivery, checkpoint, pendingRewind, answers } = failedTurn;
  const target = compact({ targetMessageId: failedTurn.targetMessageId });
  if (draft.message(messageId)?.undelivered) return target;
  const isServerInterrupted = definition.history === 'server' && status === 'interrupted';
  // Only the server knows whether a turn that this client did not send is still running.
  const mustReload =
    isServerInterrupted && draft.connection === 'error' && !draft.turnRecords.includes(failedTurn);
  if (mustReload || draft.snapshot().busy) return undefined;
  if (pendingRewind) return { ...target, pendingRewind, checkpoint, answers };
  if (definition.history === 'server') {
    // An inferred record has sent nothing, so its key is not the one that the server knows.
    const isTruncated = isServerInterrupted && delivery !== 'no';
    // After an answer that failed, the replay asks again if the server still waits for it.
    return definition.replaysByKey && (isTruncated || (answers.length && delivery !== 'yes'))
      ? { pendingRewind: 'replace', checkpoint: { reply: [] } }
      : createMessageIdentity();
  }
  const reply = selectReplyToKeep(selectReply(state, messageId), checkpoint?.reply ?? []);
  // Tool progress since the checkpoint shows that the server has had the answers.
  if (reply === checkpoint?.reply) return { pendingRewind: 'replace', checkpoint, answers };
  return { pendingRewind: 'replace', checkpoint: { reply }, answers: checkpoint ? [] : answers };
}

export function selectStopRequest(
  state: EngineState,
  pendingTurns: readonly TurnRecord[],
  isAbort: boolean,
): StopRequest {
  const { draft, definition } = state;
  const turns = pendingTurns.filter((turn) => isAbort || !hasReceivedFinalEvent(state, turn));
  const isRunning =
    turns.some(({ status }) => status === 'running') ||
    (!isAbort && !!draft.reply && !state.isWatching);
  const stop = { turnIds: turns.map(({ id }) => id), isAbort };
  if (!isRunning) return stop;
  if (definition.stop) return { ...stop, serverState: draft.snapshot() };
  const approvals = draft.requests.filter(
    (request): request is ApprovalRequest =>
      request.kind === 'approval' && !request.local && !request.answering,
  );
  return { ...stop, approvals: definition.respond && approvals };
}

/** A listener to a turn's last event cannot stop what has already succeeded. */
function hasReceivedFinalEvent({ draft }: EngineState, turn: TurnRecord): boolean {
  return (
    turn.status === 'running' &&
    !turn.answers.length &&
    !draft.reply &&
    !draft.requests.length &&
    draft.outcome?.status === 'complete' &&
    !draft.replyTo().some(({ parts }) => parts.some(isWaiting))
  );
}
