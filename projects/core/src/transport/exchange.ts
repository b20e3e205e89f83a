import { defer, mergeMap, takeUntil, tap, type Observable } from 'rxjs';
import { toStreamError } from '../errors/stream-error';
import type { ConnectionOptions, Fetch } from './connection-options';
import type { DeliveryLog } from './delivery-log';
import { toFetchError } from './fetch-error';
import { selectFormat, type Format } from './format';
import { resolveHeaders, type ResolvedHeaders } from './headers';
import { getMethod, isRead, type HttpRequest } from './http-request';
import { readBytes } from './read-body';
import { readFrames, type Decode, type Termination } from './read-frames';
import { throwHttpError } from './http-error';
import { assertFetchable, buildUrl } from './url';
import { createWatchdog } from './watchdog';

const IDLE_TIMEOUT_MS = 300_000;
const EVENT_TIMEOUT_MS = 1_800_000;
const MAX_EVENT_SIZE = 64 * 1024 * 1024;
/** `fetch` reports no upload progress, so the timeout is extended assuming this slow rate. */
const UPLOAD_BYTES_PER_MS = 10;

/** A 2xx response whose body has not been read. Read it once, as bytes or as events. */
export interface HttpResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly bytes$: Observable<Uint8Array>;
  /**
   * Parses the body with the first of the request's `formats` that matches its content type, and
   * emits one batch of events per chunk. End the pipe with `flattenBatches()`.
   *
   * @param termination - For a reply, which must end and is subject to `eventTimeoutMs`. A followed
   * log can have no event for any duration.
   */
  events<Event>(
    decode: Decode<Event>,
    termination?: Termination<Event>,
  ): Observable<readonly Event[]>;
}

/** A request, and the formats that its response may have. */
export interface ExchangeRequest extends HttpRequest {
  readonly formats?: readonly Format[];
}

/** The connection of one call. */
export interface CallConnection extends ConnectionOptions {
  readonly deliveryLog?: DeliveryLog | undefined;
}

/**
 * Sends one request on subscription, and aborts it on teardown.
 *
 * @param shouldRetryAuth - Whether to retry once after a 401 if the token or headers have changed.
 */
export function executeRequest<T>(
  connection: CallConnection,
  request: ExchangeRequest,
  shouldRetryAuth: boolean,
  readResponse: (response: HttpResponse) => Observable<T>,
): Observable<T> {
  // A read that precedes a write delivers nothing.
  const deliveryLog = isRead(request) ? undefined : connection.deliveryLog;
  const sendAndRead = (controller: AbortController): Observable<T> => {
    const { formats = [] } = request;
    const send = connection.fetch ?? fetch;
    const maxSize = connection.maxEventSize ?? MAX_EVENT_SIZE;
    const { url, body } = prepareRequest(connection, request);
    const idleTimeoutMs = connection.idleTimeoutMs ?? request.idleTimeoutMs ?? IDLE_TIMEOUT_MS;
    const watchdog = createWatchdog(
      idleTimeoutMs,
      connection.eventTimeoutMs ?? Math.max(idleTimeoutMs, EVENT_TIMEOUT_MS),
      Math.floor(getBodySize(body) / UPLOAD_BYTES_PER_MS / 1000) * 1000,
      request.isWaiting,
    );
    const getHeaders = (): Promise<ResolvedHeaders> =>
      resolveHeaders(connection, request, {
        accept: formats[0]?.accept,
        'content-type': typeof body === 'string' ? 'application/json' : undefined,
      });
    const sendWithHeaders = ({ headers, hasCustomHeaders }: ResolvedHeaders): Promise<Response> =>
      fetchResponse(deliveryLog?.recordFetch(send) ?? send, url, controller.signal, {
        method: getMethod(request),
        headers,
        body,
        credentials: connection.credentials,
        // After back navigation, browsers reuse stale responses. Only downloads are immutable.
        cache: formats.length ? 'no-store' : undefined,
        redirect: hasCustomHeaders ? 'manual' : 'follow',
      });

    const sendWithAuthRetry = async (): Promise<[Response, ResolvedHeaders]> => {
      const initialHeaders = await getHeaders();
      const response = await sendWithHeaders(initialHeaders);
      if (response.status !== 401 || !shouldRetryAuth) return [response, initialHeaders];
      const refreshedHeaders = await getHeaders();
      if (refreshedHeaders.secrets.join() === initialHeaders.secrets.join()) {
        return [response, initialHeaders];
      }
      discardBody(response);
      return [await sendWithHeaders(refreshedHeaders), refreshedHeaders];
    };

    return defer(sendWithAuthRetry).pipe(
      mergeMap(([response, { secrets }]) => {
        watchdog.reset();
        if (!response.ok) return throwHttpError(response, secrets);
        const { status, headers } = response;
        const bytes$ = readBytes(response, watchdog.reset);
        return readResponse({
          status,
          headers,
          bytes$,
          events(decode, termination) {
            const onProgress = termination && watchdog.resetEventTimeout;
            onProgress?.();
            try {
              const format = selectFormat(headers, formats);
              return readFrames(bytes$, format, maxSize, decode, termination, onProgress);
            } catch (error) {
              discardBody(response);
              throw error;
            }
          },
        });
      }),
      takeUntil(watchdog.stalled$),
    );
  };
  return defer(() => {
    const controller = new AbortController();
    return defer(() => sendAndRead(controller)).pipe(
      tap({
        error(error: unknown) {
          if (deliveryLog) deliveryLog.writeError = error;
        },
        finalize: () => controller.abort(),
      }),
    );
  });
}

function prepareRequest(
  connection: ConnectionOptions,
  request: HttpRequest,
): { url: string; body: string | FormData | undefined } {
  try {
    const url = buildUrl(connection.endpoint, request);
    if (!connection.fetch) assertFetchable(url);
    const { body } = request;
    return {
      url,
      body: body === undefined || body instanceof FormData ? body : JSON.stringify(body),
    };
  } catch (cause) {
    throw toStreamError(cause, 'invalid_request');
  }
}

async function fetchResponse(
  send: Fetch,
  url: string,
  signal: AbortSignal,
  init: RequestInit,
): Promise<Response> {
  // The subscriber may have unsubscribed while the token was being fetched.
  signal.throwIfAborted();
  try {
    const response = await send(url, { ...init, signal });
    if (signal.aborted) discardBody(response);
    return response;
  } catch (cause) {
    throw toFetchError(cause);
  }
}

function discardBody(response: Response): void {
  readBytes(response).subscribe().unsubscribe();
}

function getBodySize(body: string | FormData = ''): number {
  return typeof body === 'string' ? body.length : new Blob([...body.values()]).size;
}
