import { EMPTY, catchError, concat, concatMap, map, of, throwError, type Observable } from 'rxjs';
import {
  isStreamError,
  isString,
  type ConversationSummary,
  type ConversationSummaryPage,
  type Http,
} from 'turnstream';
import { toCreatedAtField, truncateText } from 'turnstream/internal';
import { cancelRun, defaultIfNotFound, listActiveRuns } from './calls';
import { createListReader, readThread } from './decode';
import { toContentText } from './parts';
import { isUuid, toThreadId } from './thread-id';
import type { Thread } from './wire';

const PAGE_SIZE = 30;
/** How many threads of the previous page a page repeats, to detect that the offsets have shifted. */
const PAGE_OVERLAP = 5;

/** @param cursor - An offset, and the `updatedAt` of the previous page's last thread. */
export function listThreads(
  http: Http,
  assistantId: string,
  cursor = '0:0',
): Observable<ConversationSummaryPage> {
  const [offset = 0, previousTime = 0] = cursor.split(':').map(Number);
  // Each run sets both fields on its thread. Any `assistantId` but a UUID is a graph's name.
  const metadata = { [isUuid(assistantId) ? 'assistant_id' : 'graph_id']: assistantId };
  const body = { metadata, limit: PAGE_SIZE, offset, sort_by: 'updated_at', sort_order: 'desc' };
  return http.json({ path: ['threads', 'search'], body, idempotent: true }).pipe(
    map(createListReader(readThread)),
    concatMap((threads) => {
      const items = threads.map(toSummary);
      // Each deletion, on any device, moves one unread thread to a lower offset.
      const hasGap = offset > 0 && (items[0]?.updatedAt ?? -1) < previousTime;
      const stride = PAGE_SIZE - PAGE_OVERLAP;
      if (hasGap) {
        return listThreads(http, assistantId, `${Math.max(0, offset - stride)}:${previousTime}`);
      }
      const lastItem = items[PAGE_SIZE - 1];
      return of({ items, nextCursor: lastItem && `${offset + stride}:${lastItem.updatedAt}` });
    }),
  );
}

export function renameThread(
  http: Http,
  threadId: string,
  title: string,
): Observable<ConversationSummary> {
  const body = { metadata: { title } };
  return http
    .json({ method: 'PATCH', path: ['threads', threadId], body, idempotent: true })
    .pipe(map(readThread), map(toSummary));
}

/** Cancels the thread's runs first, because the server would let them continue and store checkpoints. */
export function deleteThread(http: Http, threadId: string): Observable<unknown> {
  const path = ['threads', threadId];
  return concat(
    listActiveRuns(http, threadId).pipe(
      // Newest first, so that no queued run starts.
      concatMap((runs) => runs.toReversed()),
      concatMap(({ run_id }) => cancelRun(http, threadId, run_id)),
    ),
    http.json({ method: 'DELETE', path, idempotent: true }).pipe(
      catchError((error: unknown) => {
        if (!isStreamError(error) || error.code !== 'not_found') throw error;
        // A proxy without this route also responds with 404, while the thread still exists.
        return http.json({ path: [...path, 'state'] }).pipe(
          map(() => true),
          defaultIfNotFound(false),
          concatMap((exists) => (exists ? throwError(() => error) : EMPTY)),
        );
      }),
    ),
  );
}

function toSummary({ thread_id, updated_at, metadata, values }: Thread): ConversationSummary {
  const { conversation_id: id, title } = metadata ?? {};
  const text = toContentText(values?.messages?.find(({ type }) => type === 'human')?.content);
  return {
    id: isString(id) && toThreadId(id) === thread_id ? id : thread_id,
    title: isString(title) && title ? title : truncateText(text.trim()),
    updatedAt: toCreatedAtField(updated_at).createdAt ?? 0,
  };
}
