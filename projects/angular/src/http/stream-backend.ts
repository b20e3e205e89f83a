import {
  FetchBackend,
  HttpBackend,
  HttpErrorResponse,
  HttpHandler,
  HttpXhrBackend,
  type HttpEvent,
  type HttpRequest,
} from '@angular/common/http';
import { EnvironmentInjector } from '@angular/core';
import { defer, tap, type Observable } from 'rxjs';
import { REQUEST_TRANSPORT, type RequestTransport } from './context';
import { sendStreamingRequest } from './streaming-request';

type SendAttempt = (
  request: HttpRequest<unknown>,
  transport: RequestTransport,
  handleOriginally: () => Observable<HttpEvent<unknown>>,
) => Observable<HttpEvent<unknown>>;

/** A backend, or the prototype of its class. */
type Patchable = Pick<HttpBackend, 'handle'>;

const patchedBackends = new WeakSet<Patchable>();

/**
 * Patches Angular's backends to respond to agent requests with the body as a stream. They would
 * accumulate the response text, which takes quadratic time and never completes.
 *
 * A provider cannot wrap the provider that it overrides, and patching the classes also reaches an
 * app's own backend that extends or calls one. Other requests are unaffected.
 *
 * @param hasAgentFetch - Whether `provideAgentFetch` replaces the network, and so such a backend.
 * @returns Whether a backend other than Angular's may produce the response.
 */
export function enableStreaming(injector: EnvironmentInjector, hasAgentFetch: boolean): boolean {
  const angularBackends = [FetchBackend, HttpXhrBackend];
  for (const { prototype } of angularBackends) patchBackend(prototype, sendStreamingRequest);
  const backend = findTerminalBackend(injector);
  if (angularBackends.some((type) => backend.constructor === type)) return false;
  const isSubclass = angularBackends.some((type) => backend instanceof type);
  const isReplaced = hasAgentFetch && !isSubclass && !('isTestingBackend' in backend);
  patchBackend(
    backend,
    isReplaced ? sendStreamingRequest : (_request, _transport, handle) => handle(),
  );
  return !isReplaced;
}

/** Every subscription is one attempt, because a `retry()` interceptor resubscribes. */
function patchBackend(backend: Patchable, sendAttempt: SendAttempt): void {
  if (patchedBackends.has(backend)) return;
  patchedBackends.add(backend);

  const originalHandle = backend.handle;
  backend.handle = function (request: HttpRequest<unknown>) {
    const handleOriginally = (): Observable<HttpEvent<unknown>> =>
      originalHandle.call(this, request);
    const transport = request.context.get(REQUEST_TRANSPORT);
    if (!transport) return handleOriginally();
    return defer(() => {
      const endAttempt = transport.deliveryLog?.startAttempt();
      transport.hasReachedBackend = true;
      transport.lastError = undefined;
      return sendAttempt(request, transport, handleOriginally).pipe(
        tap({
          error(error: unknown) {
            if (!(error instanceof HttpErrorResponse)) return;
            transport.lastError = error;
            endAttempt?.(error);
          },
        }),
      );
    });
  };
}

/** With `withRequestsMadeViaParent()`, an injector's backend is its parent's interceptor chain. */
function findTerminalBackend(injector: EnvironmentInjector): HttpBackend {
  const backend = injector.get(HttpBackend);
  const isInterceptorChain = backend.constructor === injector.get(HttpHandler).constructor;
  return isInterceptorChain
    ? findTerminalBackend(injector.get(EnvironmentInjector, undefined, { skipSelf: true }))
    : backend;
}
