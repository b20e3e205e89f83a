import type { FinalStatus, Message } from '../../model/message';
import type { TurnRecord } from '../../model/turn-record';
import { createId } from '../../util/create-id';
import { compact } from '../../util/omit';
import type { EngineState } from './engine-state';

export function isPending({ status }: TurnRecord): boolean {
  return status === 'queued' || status === 'running';
}

export function isUnfinished(status: string | undefined): status is FinalStatus {
  return status === 'failed' || status === 'interrupted' || status === 'stopped';
}

export function createTurnRecord(
  messageId: string,
  { idempotencyKey = messageId, ...options }: { readonly idempotencyKey?: string },
): TurnRecord {
  const id = createId();
  return { id, messageId, status: 'queued', delivery: 'no', idempotencyKey, options, answers: [] };
}

/** The fields of a retry that the server must take for a new message. */
export function createMessageIdentity(): Pick<TurnRecord, 'messageId' | 'idempotencyKey'> {
  const messageId = createId();
  return { messageId, idempotencyKey: messageId };
}

/** The record for a message of a history that came without records, such as the server's. */
export function inferTurnRecord(message: Message, status: TurnRecord['status']): TurnRecord {
  return { ...createTurnRecord(message.id, message.sendOptions ?? {}), status };
}

export function findPendingTurn({ draft }: EngineState, id: string): TurnRecord | undefined {
  return draft.pendingTurns.find((turn) => turn.id === id);
}

export function findTurnByMessage(state: EngineState, messageId: string): TurnRecord | undefined {
  return state.draft.turnRecords.findLast((turn) => turn.messageId === messageId);
}

export function setTurns({ draft, contents }: EngineState, turns: readonly TurnRecord[]): void {
  const messageIds = new Set(turns.map(({ messageId }) => messageId));
  for (const id of contents.keys()) if (!messageIds.has(id)) contents.delete(id);
  draft.turnRecords = turns;
  draft.pendingTurns = turns.filter(isPending);
  draft.hasRemoteTurns = turns.some(({ status }) => status === 'remote');
}

export function deleteTurns(state: EngineState, predicate: (turn: TurnRecord) => boolean): void {
  const { turnRecords } = state.draft;
  const remaining = turnRecords.filter((turn) => !predicate(turn));
  if (remaining.length < turnRecords.length) setTurns(state, remaining);
}

/** Changes or adds a record, and returns it. A field that is `undefined` is removed. */
export function updateTurn(
  { draft }: EngineState,
  turn: TurnRecord,
  patch: Partial<TurnRecord>,
): TurnRecord {
  const { turnRecords } = draft;
  const index = turnRecords.findIndex(({ id }) => id === turn.id);
  const updated = compact<TurnRecord>({ ...(turnRecords[index] ?? turn), ...patch });
  draft.turnRecords = index < 0 ? [...turnRecords, updated] : turnRecords.with(index, updated);
  draft.pendingTurns = draft.turnRecords.filter(isPending);
  return updated;
}
