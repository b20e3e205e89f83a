import {
  HttpClient,
  HttpContext,
  HttpErrorResponse,
  HttpEventType,
  HttpHeaders,
  HttpRequest,
  type HttpEvent,
  type HttpResponseBase,
} from '@angular/common/http';
import { EnvironmentInjector, type Injector } from '@angular/core';
import { catchError, concatMap, first, firstValueFrom, of } from 'rxjs';
import { StreamError, isObject, isStreamError, type Fetch } from 'turnstream';
import { abortOnSignal, type DeliveryLog, type RecordingFetch } from 'turnstream/internal';
import { AGENT_FETCH, AGENT_REQUEST, REQUEST_TRANSPORT, type RequestTransport } from './context';
import { enableStreaming } from './stream-backend';
import { toHeaders } from './streaming-request';

/** Creates a `fetch` that uses the injector's `HttpClient`, including its interceptors. */
export function createHttpClientFetch(injector: Injector): RecordingFetch {
  const client = injector.get(HttpClient);
  const agentFetch = injector.get(AGENT_FETCH, null);
  const hasOwnBackend = enableStreaming(injector.get(EnvironmentInjector), !!agentFetch);

  const createFetch =
    (deliveryLog?: DeliveryLog): Fetch =>
    (url, { method = 'GET', headers, body, signal, ...init }) => {
      const transport: RequestTransport = {
        send: (finalUrl, overrides) =>
          (agentFetch ?? fetch)(addServiceWorkerBypass(finalUrl), { ...init, ...overrides }),
        signal: signal ?? undefined,
        deliveryLog,
      };
      const requestHeaders = new HttpHeaders(
        headers instanceof Headers ? headers : new Headers(headers),
      );
      const request = new HttpRequest(method, url, body ?? null, {
        context: new HttpContext().set(AGENT_REQUEST, true).set(REQUEST_TRANSPORT, transport),
        headers: requestHeaders,
        // Only a download has no `Accept`. An app's own backend would corrupt it as text.
        responseType: hasOwnBackend && !requestHeaders.has('accept') ? 'blob' : 'text',
        // An app's own backend reads these from the request.
        ...(hasOwnBackend && {
          credentials: init.credentials,
          cache: init.cache,
          redirect: init.redirect,
        }),
        // Server rendering would store a stream as `{}`.
        transferCache: false,
      });
      const response$ = client.request(request).pipe(
        concatMap((event) => extractResponses(event, transport)),
        first(),
        catchError((error: unknown) => of(convertErrorToResponse(error, transport))),
      );
      return firstValueFrom(abortOnSignal(response$, transport.signal));
    };
  return Object.assign(createFetch(), { withDeliveryLog: createFetch });
}

function extractResponses(event: HttpEvent<unknown>, transport: RequestTransport): Response[] {
  // An interceptor can send the request by other means, so any event counts as an attempt.
  if (event.type === HttpEventType.Response) {
    transport.deliveryLog?.startAttempt()(event);
    const { lastSuccess } = transport;
    // An interceptor that changes a response emits a copy.
    return [event === lastSuccess?.event ? lastSuccess.response : toResponse(event, event.body)];
  }
  if (event.type !== HttpEventType.Sent || transport.hasReachedBackend) return [];
  transport.deliveryLog?.startAttempt();
  throw new StreamError(
    'invalid_request',
    "HttpClient.request(): an interceptor replaced the agent request's `context`, so the response cannot stream. Use request.context.set(), or skip requests marked with AGENT_REQUEST.",
  );
}

function convertErrorToResponse(thrown: unknown, transport: RequestTransport): Response {
  // The core reports a `TimeoutError` as `timeout`.
  if ((thrown as Partial<Error> | undefined)?.name === 'TimeoutError') throw thrown;
  const error = thrown instanceof HttpErrorResponse ? thrown : (transport.lastError ?? thrown);
  if (isStreamError(error)) throw error;
  if (!(error instanceof HttpErrorResponse)) {
    const isSent = transport.hasReachedBackend;
    throw new StreamError(
      isSent ? 'network_error' : 'unauthorized',
      `HttpClient.request(): an interceptor threw or completed ${isSent ? 'after' : 'before'} the agent request was sent. See this error's \`cause\`.`,
      { cause: error },
    );
  }
  transport.deliveryLog?.startAttempt()(error);
  if (error.status === 0) throw error.error;
  return toResponse(error, error.error);
}

function toResponse({ status, headers }: HttpResponseBase, body: unknown): Response {
  const isParsed =
    Array.isArray(body) || (isObject(body) && !('getReader' in body) && !('arrayBuffer' in body));
  const content = isParsed ? JSON.stringify(body) : (body as BodyInit | null);
  return new Response(status === 204 || content === '' ? null : content, {
    status,
    headers: toHeaders(headers),
  });
}

/**
 * Angular's service worker would keep the connection open after an abort. `ngsw-bypass` is a query
 * parameter, because a header would need a CORS rule.
 */
function addServiceWorkerBypass(url: string): string {
  const { serviceWorker } = (globalThis as { navigator?: Partial<Navigator> }).navigator ?? {};
  return serviceWorker?.controller ? `${url}${url.includes('?') ? '&' : '?'}ngsw-bypass=true` : url;
}
