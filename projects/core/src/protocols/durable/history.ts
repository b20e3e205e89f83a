import { catchError, map, of, type Observable } from 'rxjs';
import { StreamError, isStreamError, toStreamError, type Http } from 'turnstream';
import { IDLE_TIMEOUT_MS } from './read-stream';
import { readPage, readSnapshot } from './decode';
import type { HistoryPage, Snapshot } from './wire';

const STREAM_NOT_FOUND_PREFIX = '{"error":{"type":"stream_not_found"';

/** The range of a history to read. Servers before Flue 2.3 ignore it and send all messages. */
export interface HistoryWindow {
  /** The number of newest messages to read, including hidden ones. */
  readonly limit?: number | undefined;
  /** Reads from the message at this cursor to the newest. Cannot be combined with `limit`. */
  readonly from?: string | undefined;
}

export function loadSnapshot(
  http: Http,
  id: string,
  { limit, from }: HistoryWindow,
): Observable<Snapshot> {
  return requestHistory(http, id, { limit, from }).pipe(map(readSnapshot));
}

export function loadPage(
  http: Http,
  id: string,
  before: string,
  limit?: number,
): Observable<HistoryPage> {
  return requestHistory(http, id, { before, limit }).pipe(map(readPage));
}

/** Emits `null` for a conversation that does not exist yet. */
export function findSnapshot(http: Http, id: string, limit?: number): Observable<Snapshot | null> {
  return loadSnapshot(http, id, { limit }).pipe(
    catchError((error: unknown) => {
      if (isStreamNotFound(error)) return of(null);
      throw mapTruncatedNotFound(error);
    }),
  );
}

/** Any other 404 means a wrong agent name or mount path, or comes from a gateway. */
export function isStreamNotFound(error: unknown): boolean {
  return isStreamError(error) && error.status === 404 && error.serverCode === 'stream_not_found';
}

/**
 * Only the body distinguishes `stream_not_found` from other 404s, so a truncated body that could be
 * one becomes `stream_interrupted`.
 */
export function mapTruncatedNotFound(thrown: unknown): StreamError {
  const error = toStreamError(thrown);
  const { status, serverCode, body } = error;
  const bodyPrefix =
    status === 404 && !serverCode && body?.slice(0, STREAM_NOT_FOUND_PREFIX.length);
  return bodyPrefix && STREAM_NOT_FOUND_PREFIX.startsWith(bodyPrefix)
    ? new StreamError('stream_interrupted', 'The body of a 404 response is truncated.', {
        cause: error,
      })
    : error;
}

function requestHistory(
  http: Http,
  id: string,
  window: Readonly<Record<string, string | number | undefined>>,
): Observable<unknown> {
  return http.json({
    path: [id],
    query: { view: 'history', ...window },
    idleTimeoutMs: IDLE_TIMEOUT_MS,
  });
}
