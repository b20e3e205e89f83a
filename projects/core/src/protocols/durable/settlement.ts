import { StreamError, isObject, isString, type FinalStatus, type Outcome } from 'turnstream';
import type { DurableEvent } from './events';
import type { Settlement } from './wire';

const indexCache = new WeakMap<readonly Settlement[], ReadonlyMap<string, Settlement>>();

/** Returns `settlements` by submission id. It is cached, because every older page needs all of them. */
export function indexSettlements(
  settlements: readonly Settlement[],
): ReadonlyMap<string, Settlement> {
  const settlementsById =
    indexCache.get(settlements) ??
    new Map(settlements.map((settlement) => [settlement.submissionId, settlement]));
  indexCache.set(settlements, settlementsById);
  return settlementsById;
}

export function toFinalStatus({ outcome }: Settlement): FinalStatus {
  if (outcome === 'completed') return 'complete';
  return outcome === 'aborted' ? 'stopped' : 'failed';
}

export function toOutcome(settlement: Settlement): Outcome {
  const status = toFinalStatus(settlement);
  if (status === 'complete') return { status };
  const { error: cause, outcome } = settlement;
  const { message, type } = isObject(cause) ? cause : { message: cause, type: undefined };
  const error = new StreamError(
    status === 'stopped' ? 'aborted' : 'agent_error',
    isString(message) ? message : `The submission settled with outcome "${outcome}".`,
    { cause, serverCode: isString(type) ? type : undefined },
  );
  return { status, error };
}

export function toSettlement({
  type: _type,
  conversationId: _conversationId,
  position: _position,
  ...settlement
}: Extract<DurableEvent, { type: 'submission-settled' }>): Settlement {
  return settlement;
}

export const SETTLEMENT_LOST_CODE = 'terminal_event_missing';

export function createSettlementLostError(): StreamError {
  return new StreamError(
    'stream_interrupted',
    'The conversation log that accepted this message no longer exists. Send it again.',
    { serverCode: SETTLEMENT_LOST_CODE },
  );
}
