import type { EngineState } from '../conversation/store/engine-state';
import type { TurnRecord } from '../model/turn-record';
import type { Replica } from './replica';

/** Why a tab waits for the lock: to run a turn of its own, or to learn that another tab has closed. */
export interface LockClaim {
  /** The other tab. Missing for a turn of this one. */
  readonly ownerId?: string;
  /** Its turn has not started, so it does not hold the lock yet. */
  readonly isQueued?: boolean;
}

/** The claim for the turn that is running or next, in whichever tab. */
export function selectLockClaim(
  { draft, phase, loads, isWatching }: Readonly<EngineState>,
  replica: Replica,
): LockClaim | undefined {
  if (phase !== 'open') return undefined;
  const { turnRecords, pendingTurns, hasRemoteTurns } = draft;
  const isRunning = ({ messageId }: TurnRecord): boolean =>
    replica.turns.get(messageId)?.status === 'running';
  const remoteTurns = hasRemoteTurns ? turnRecords.filter(({ status }) => status === 'remote') : [];
  const toClaim = (turn: TurnRecord): LockClaim =>
    turn.status === 'remote'
      ? { ownerId: replica.turns.get(turn.messageId)?.ownerId ?? '', isQueued: !isWatching }
      : {};

  const remoteRunningTurn = isWatching && remoteTurns.find(isRunning);
  if (remoteRunningTurn) return toClaim(remoteRunningTurn);
  const hasSuspendedTurn =
    !loads.length && turnRecords.some(({ status }) => status === 'suspended');
  if (hasSuspendedTurn || pendingTurns[0]?.status === 'running') return {};
  if (!remoteTurns.length) return pendingTurns.length ? {} : undefined;

  // Queued turns run in the order of their messages, which is the same in every tab.
  const { messages } = draft.snapshot();
  const getIndex = ({ messageId }: TurnRecord): number =>
    draft.message(messageId) ? messages.findLastIndex(({ id }) => id === messageId) : Infinity;
  return toClaim(
    [...pendingTurns, ...remoteTurns].reduce((next, turn) =>
      getIndex(turn) < getIndex(next) ? turn : next,
    ),
  );
}
