import type { RetryNotice } from 'turnstream';
import type { Admission, HistoryPage, LogEntry, Snapshot } from './wire';

/** A change of the log's connection status. A non-retryable failure errors the stream instead. */
export type ConnectionEvent =
  | { readonly type: 'connection'; readonly status: 'live' | 'absent' | 'closed' }
  | ({ readonly type: 'connection'; readonly status: 'reconnecting' } & RetryNotice);

/** An event of a durable stream: a server chunk or a client-generated event. */
export type DurableEvent =
  | LogEntry
  | ConnectionEvent
  /** The history. Emitted again if the server's log has been replaced. */
  | { readonly type: 'snapshot'; readonly snapshot: Snapshot }
  /** The messages that precede the `cursor`. */
  | { readonly type: 'page'; readonly page: HistoryPage; readonly cursor: string }
  /** Every chunk up to `offset` has been emitted, so it is safe to resume from it. */
  | { readonly type: 'offset'; readonly offset: string }
  /** The server has accepted a send. `messageId` identifies its optimistic message. */
  | { readonly type: 'admitted'; readonly admission: Admission; readonly messageId?: string };
