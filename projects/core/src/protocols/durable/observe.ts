import {
  Subject,
  catchError,
  concat,
  concatMap,
  defer,
  finalize,
  merge,
  of,
  type Observable,
} from 'rxjs';
import { isReadRetryable, flattenBatches, type StreamError } from 'turnstream';
import type { DurableEvent } from './events';
import { findSnapshot, isStreamNotFound, mapTruncatedNotFound } from './history';
import { LogCursor, createLogReplacedError, type Bookmark } from './log-cursor';
import { readLog, type EventBatch, type LogSource } from './read-stream';
import type { Snapshot } from './wire';

/** Before Flue 2, repeated read failures are the only sign that an offset is from a lost log. */
const FAILURES_BEFORE_RELOAD = 3;

/**
 * Follows a log from `start`, or from its history, and resumes from the last safe offset.
 *
 * @param shouldReload - Whether a replaced log causes a new snapshot instead of a `conflict` error.
 */
export function observeLog(
  source: LogSource,
  start: Bookmark | undefined,
  shouldReload = true,
): Observable<DurableEvent> {
  return defer(() => {
    const { http, id, limit } = source;
    const retryNotices$ = new Subject<EventBatch>();
    let progressCount = 0;
    let failedReadCount = 0;
    const createCursor = (bookmark: Bookmark): LogCursor =>
      new LogCursor(bookmark, () => {
        progressCount++;
        failedReadCount = 0;
      });
    let cursor = start && createCursor(start);

    const readFromCursor = (logCursor: LogCursor): Observable<EventBatch> =>
      readLog(source, logCursor).pipe(
        catchError((thrown: unknown) => {
          const error = mapTruncatedNotFound(thrown);
          const isLogMissing = error.status === 416 || (shouldReload && isStreamNotFound(error));
          const isFailureLimitReached =
            !logCursor.hasIncarnation &&
            isFailedRead(error) &&
            ++failedReadCount >= FAILURES_BEFORE_RELOAD;
          if (
            shouldReload &&
            (isLogMissing || isFailureLimitReached || error.code === 'conflict')
          ) {
            cursor = undefined;
          }
          throw isLogMissing ? createLogReplacedError(error) : error;
        }),
      );

    // The history and update requests share one backoff, so that every failure is reported.
    const load$ = findSnapshot(http.once, id, limit).pipe(
      concatMap((snapshot) => {
        failedReadCount = 0;
        if (!snapshot) return of([toHistoryEvent(null)]);
        return concat(
          of([toHistoryEvent(snapshot)]),
          readFromCursor((cursor = createCursor(snapshot))),
        );
      }),
    );

    const events$ = defer(() => (cursor ? readFromCursor(cursor) : load$)).pipe(
      http.retry({
        attempts: () => Infinity,
        progress: () => progressCount,
        allows: (error, consecutiveCount) =>
          error.code === 'conflict' ? shouldReload : isReadRetryable(error, consecutiveCount),
        onRetry: (notice) =>
          retryNotices$.next([{ type: 'connection', status: 'reconnecting', ...notice }]),
      }),
      finalize(() => retryNotices$.complete()),
    );
    return merge(retryNotices$, events$).pipe(flattenBatches());
  });
}

export function toHistoryEvent(snapshot: Snapshot | null): DurableEvent {
  return snapshot ? { type: 'snapshot', snapshot } : { type: 'connection', status: 'absent' };
}

function isFailedRead({ code }: StreamError): boolean {
  return code === 'server_error' || code === 'stream_interrupted';
}
