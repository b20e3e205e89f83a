import { omit } from '../util/omit';
import type { FinalStatus, Message, Part, ToolPart } from './message';
import { isOpen } from './messages';

/** The fields of a call whose turn ended while it was running. */
export const MAY_HAVE_RUN = {
  outcomeCode: 'may_have_run',
  // Format 1 has this text and no code, so `migrateMessage` needs it unchanged.
  error: 'The turn ended while the tool was running. It may have taken effect.',
} as const;

/**
 * Returns a copy of `message` with a final `status` and no streaming or running part. With
 * `complete`, calls that have not started stay pending, because the turn continues with them.
 */
export function endMessage(message: Message, status: FinalStatus): Message {
  const parts = message.parts.map((part) =>
    part.type === 'tool' ? endCall(part, status) : closeText(part),
  );
  return { ...(status === 'complete' ? message : omit(message, 'finishReason')), parts, status };
}

export function closeText(part: Part): Part {
  return 'streaming' in part ? omit(part, 'streaming') : part;
}

export function endCall(call: ToolPart, finalStatus: FinalStatus): ToolPart {
  if (!isOpen(call)) return call;
  if (call.status !== 'running') {
    return finalStatus === 'complete' ? call : cancelUnstartedCall(call);
  }
  if (finalStatus === 'complete') return { ...call, status: 'unknown' };

  return { ...call, ...MAY_HAVE_RUN, status: finalStatus === 'stopped' ? 'cancelled' : 'unknown' };
}

/** Whether a call without a result may have taken effect, and so must not be repeated. */
export function mayHaveRun({ status, outcomeCode }: ToolPart): boolean {
  return status === 'unknown' || outcomeCode === 'may_have_run';
}

export function cancelUnstartedCall(call: ToolPart): ToolPart {
  return { ...call, status: 'cancelled', error: 'The turn ended before the tool ran.' };
}
