import { HttpContextToken, type HttpErrorResponse, type HttpResponse } from '@angular/common/http';
import { InjectionToken, type Provider } from '@angular/core';
import type { Fetch } from 'turnstream';
import type { DeliveryLog } from 'turnstream/internal';

/**
 * True on every request to an agent. A spinner or retry interceptor should forward these unchanged:
 * the response is a stream, and a repeated POST may start a second turn.
 */
export const AGENT_REQUEST = new HttpContextToken<boolean>(() => false);

/** Per-request state shared with the backend, which runs after the interceptors. */
export interface RequestTransport {
  readonly send: Fetch;
  readonly signal: AbortSignal | undefined;
  readonly deliveryLog: DeliveryLog | undefined;
  hasReachedBackend?: boolean;
  /** The latest attempt's error, before any interceptor maps or swallows it. */
  lastError?: HttpErrorResponse;
  /** The latest successful attempt's event, and the response that it was created from. */
  lastSuccess?: { readonly event: HttpResponse<unknown>; readonly response: Response };
}

export const REQUEST_TRANSPORT = new HttpContextToken<RequestTransport | undefined>(
  () => undefined,
);

export const AGENT_FETCH = new InjectionToken<Fetch>('turnstream fetch');

/** Replaces the `fetch` called after the interceptors, e.g. with `scriptedAgent()` in a test. */
export function provideAgentFetch(agentFetch: Fetch): Provider {
  return { provide: AGENT_FETCH, useValue: agentFetch };
}
