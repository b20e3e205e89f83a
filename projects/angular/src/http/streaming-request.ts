import {
  HttpErrorResponse,
  HttpHeaders,
  HttpResponse,
  type HttpEvent,
  type HttpRequest,
} from '@angular/common/http';
import {
  catchError,
  concatMap,
  defer,
  finalize,
  identity,
  map,
  of,
  timeout,
  type Observable,
} from 'rxjs';
import { tryParseJson } from 'turnstream';
import { compact, readBodyStart } from 'turnstream/internal';
import type { RequestTransport } from './context';

/** Calls `fetch` once with the request's options, and responds with the body as a stream. */
export function sendStreamingRequest(
  request: HttpRequest<unknown>,
  transport: RequestTransport,
): Observable<HttpEvent<unknown>> {
  const { send, signal } = transport;
  const url = request.urlWithParams;
  const controller = new AbortController();
  // Without a reason, `abort()` creates a `DOMException`, and captures a stack trace for it.
  const abort = (): void => controller.abort(signal?.reason);
  let isBodyEmitted = false;
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();

  return defer(() => send(url, { ...toRequestInit(request), signal: controller.signal })).pipe(
    // It ends with the headers, because a stream has no expected duration.
    request.timeout ? timeout({ first: request.timeout }) : identity,
    catchError((error: unknown) => {
      throw new HttpErrorResponse({ error, url, status: 0 });
    }),
    concatMap((response) => {
      const init = {
        url,
        // An unfollowed redirect has status 0, which would be treated as a network error.
        status: response.status || 302,
        headers: new HttpHeaders(response.headers),
        redirected: response.redirected,
      };
      isBodyEmitted = response.ok;
      if (response.ok) {
        const event = new HttpResponse({ ...init, body: response.body });
        transport.lastSuccess = { event, response };
        return of(event);
      }
      return readBodyStart(response).pipe(
        map((text) => {
          throw new HttpErrorResponse({ ...init, error: parseErrorBody(text) });
        }),
      );
    }),
    // Closes an attempt that an interceptor abandons, before it starts the next one.
    finalize(() => isBodyEmitted || abort()),
  );
}

export function toHeaders(headers: HttpHeaders): Headers {
  return new Headers(
    headers.keys().map((name): [string, string] => [name, headers.getAll(name)?.join(', ') ?? '']),
  );
}

/** Omits the options that are not set, so that they do not override the transport's. */
function toRequestInit(request: HttpRequest<unknown>): RequestInit {
  const { method, cache, integrity, mode, priority, redirect, referrer, referrerPolicy } = request;
  return compact({
    method,
    headers: toHeaders(request.headers),
    body: request.serializeBody() as BodyInit | null,
    credentials: request.withCredentials ? 'include' : request.credentials,
    keepalive: request.keepalive || null,
    cache,
    integrity,
    mode,
    priority,
    redirect,
    referrer,
    referrerPolicy,
  });
}

/** Interceptors expect a parsed JSON error body, as Angular's backends provide. */
function parseErrorBody(text: string): unknown {
  const parsed = tryParseJson(text);
  return parsed === undefined ? text : parsed;
}
