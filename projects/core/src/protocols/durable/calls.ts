import type { Observable } from 'rxjs';
import type { CallOptions } from 'turnstream';
import type { DurableEvent } from './events';
import type { HistoryWindow } from './history';
import type { Bookmark } from './log-cursor';
import type { LiveMode } from './read-stream';
import type { DeliveredMessage, DurableSendOptions } from './send';
import type { ObserveOptions, WaitOptions } from './wait';
import type { Admission, HistoryPage, Settlement, Snapshot } from './wire';

/** The calls of a durable agent. All are cold, and unsubscribing never stops the agent's work. */
export interface DurableCalls {
  /** Emits the admission, before the agent has run. */
  send(
    id: string,
    message: string | DeliveredMessage,
    options?: DurableSendOptions & CallOptions,
  ): Observable<Admission>;
  /** Emits the successful settlement, or fails with a `WaitError`. Reconnects automatically. */
  wait(admission: Admission, options?: WaitOptions): Observable<Settlement>;
  /** Sends, and emits every event up to the send's settlement. */
  turn(
    id: string,
    message: string | DeliveredMessage,
    options?: DurableSendOptions & CallOptions,
  ): Observable<DurableEvent>;
  /** Aborts the running submission and all queued ones. `aborted` is false if there were none. */
  abort(id: string, options?: CallOptions): Observable<{ readonly aborted: boolean }>;
  /** Emits the messages before a cursor. */
  history(
    id: string,
    options: { readonly before: string; readonly limit?: number } & CallOptions,
  ): Observable<HistoryPage>;
  /** Emits a snapshot, or fails with `not_found`. */
  history(id: string, options?: HistoryWindow & CallOptions): Observable<Snapshot>;
  /** Emits the log after an offset. Pass a snapshot as `from` to also detect a replaced log. */
  updates(
    id: string,
    from: string | Bookmark,
    options?: { readonly live?: LiveMode } & CallOptions,
  ): Observable<DurableEvent>;
  /**
   * Emits a snapshot and then follows the log, reconnecting automatically. If the conversation does
   * not exist, reports `absent` and completes.
   */
  observe(id: string, options?: ObserveOptions): Observable<DurableEvent>;
  /** Emits the bytes of a `file` part. */
  attachment(id: string, attachmentId: string, options?: CallOptions): Observable<Blob>;
}
