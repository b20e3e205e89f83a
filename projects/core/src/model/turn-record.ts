import type { FinalStatus, Message } from './message';
import type { AnsweredRequest } from './request';

/** A turn that has not completed, as serialisable data. */
export interface TurnRecord {
  /** Unique to this attempt. A retry is a new record. */
  readonly id: string;
  /** The id of the user message. */
  readonly messageId: string;
  /** `suspended`: restored, and not yet resumed or ended. `remote`: pending in another tab. */
  readonly status: 'queued' | 'running' | 'suspended' | 'remote' | FinalStatus;
  /** Whether the server has this attempt's latest request. */
  readonly delivery: 'no' | 'unknown' | 'yes';
  readonly idempotencyKey: string;
  /** The server may have an earlier attempt, as after `retry()`. */
  readonly isRetry?: true;
  /** The protocol's turn options. */
  readonly options: object;
  /** The server's id of the message that was passed to `edit` or `regenerate`. */
  readonly targetMessageId?: string;
  /** Answers that the server may not have yet. They are sent with the next request. */
  readonly answers: readonly AnsweredRequest[];
  /** The sender aborted it, or stopped it and sent another message, so `retry()` skips it. */
  readonly isDismissed?: true;
  /** The reply and `state.extra` before the latest request, which a retry rewinds to. */
  readonly checkpoint?: { readonly reply: readonly Message[]; readonly extra?: object };
  /** What the first event does to the earlier reply: replace it, or keep it as a branch. */
  readonly pendingRewind?: 'replace' | 'branch';
  /** The earlier reply, which is restored if this turn ends without output. */
  readonly replacedReply?: readonly Message[];
  /** The same for a reply that is kept as a branch: the id of its first message. */
  readonly replacedBranchId?: string;
}
