import type { Message } from '../../model/message';
import { isOutgoing } from '../../model/messages';
import { migrateMessage } from '../../model/migrate-message';
import type { AnsweredRequest } from '../../model/request';
import type { TurnRecord } from '../../model/turn-record';
import { omit } from '../../util/omit';
import type { EngineState } from './engine-state';
import { inferTurnRecord, isPending, isUnfinished, setTurns } from './turn-records';

/* Histories that come from outside the engine: from storage, and from the app. */

/** In format 1, and in the states that apps saved then, a turn's answers are on its user message. */
type ImportedMessage = Message & { readonly answers?: readonly AnsweredRequest[] };

/** Splits a history into messages and turn records, and suspends the turns that were in progress. */
export function importHistory(
  history: readonly ImportedMessage[],
  records: readonly TurnRecord[] = [],
): { messages: Message[]; turnRecords: TurnRecord[] } {
  const turnRecords = records.map(suspendTurn);
  const recordedIds = new Set(records.map(({ messageId }) => messageId));
  const messages = history.map((imported) => {
    const { answers, branch } = imported;
    if ((answers || isOutgoing(imported)) && !recordedIds.has(imported.id)) {
      turnRecords.push({ ...inferTurnRecord(imported, 'suspended'), answers: answers ?? [] });
    }
    return migrateMessage(answers || branch ? omit(omit(imported, 'answers'), 'branch') : imported);
  });
  return { messages, turnRecords };
}

export function setMessages(state: EngineState, history: readonly Message[]): void {
  const { draft, tree } = state;
  const { messages, turnRecords } = importHistory(history);
  const ids = new Set(messages.map(({ id }) => id));
  const keptTurns = draft.turnRecords.filter(
    ({ status, messageId }) =>
      isUnfinished(status) && ids.has(messageId) && draft.message(messageId)?.undelivered,
  );
  tree.setPath(messages);
  draft.trackAll();
  draft.outcome = undefined;
  draft.set({ error: null, connection: 'idle' });
  setTurns(state, [...keptTurns, ...turnRecords]);
  state.hasHistory = state.isHistoryReplaced = true;
}

export function suspendTurn(turn: TurnRecord): TurnRecord {
  return isPending(turn) || turn.status === 'remote' ? { ...turn, status: 'suspended' } : turn;
}
