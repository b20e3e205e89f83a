import type { Message } from '../../../model/message';
import type { TurnRecord } from '../../../model/turn-record';
import { createId } from '../../../util/create-id';
import type { StopRequest } from '../../store/actions';
import type { EngineState } from '../../store/engine-state';
import { isDelivered } from '../../store/reduce-turns';
import { createMessageIdentity } from '../../store/turn-records';

export function selectReply(
  { definition, draft }: EngineState,
  messageId: string,
): readonly Message[] {
  return definition.follow?.replyOf(draft, messageId) ?? [];
}

export function selectRetryFields(
  state: EngineState,
  { messageId, delivery }: TurnRecord,
): Partial<TurnRecord> {
  const serverStatus = state.definition.follow?.outcomeOf(state.draft, messageId)?.status;
  if (serverStatus === 'failed' || serverStatus === 'stopped') return createMessageIdentity();
  // The server seems to have lost it. If it has not, the key prevents a second run.
  if (serverStatus === 'interrupted') return { messageId: createId() };
  // What failed for this client may be running on the server, or may have completed.
  const isAccepted = delivery === 'yes' || isDelivered(state, messageId);
  return isAccepted ? { status: 'running', delivery: 'yes' } : {};
}

export function selectStopRequest(
  { draft }: EngineState,
  turns: readonly TurnRecord[],
  isAbort: boolean,
): StopRequest {
  const snapshot = draft.snapshot();
  // The server may be running a turn that this client cannot see.
  const isKnownIdle = !snapshot.busy && ['live', 'absent'].includes(snapshot.connection);
  const serverState = isAbort || isKnownIdle ? undefined : snapshot;
  return { turnIds: turns.map(({ id }) => id), isAbort, serverState };
}
