import { defaultIfEmpty, identity, type MonoTypeOperatorFunction, type Observable } from 'rxjs';
import type { RetryRule } from './backoff';
import { parseJson } from './decode';
import {
  executeRequest,
  type CallConnection,
  type ExchangeRequest,
  type HttpResponse,
} from './exchange';
import type { HttpRequest } from './http-request';
import { jsonFormat } from './json-format';
import { flattenBatches } from './read-frames';
import { readTurn, type StreamRequest } from './read-turn';

/**
 * A protocol's HTTP client, with the user's credentials, limits and reconnect policy.
 * Every Observable is cold, and closes its connection on teardown.
 */
export interface Http {
  /** Emits a turn's events. Fails with `stream_interrupted` if the terminal event is missing. */
  stream<Event>(request: StreamRequest<Event>): Observable<Event>;
  /** Emits the parsed body once, or `undefined` for an empty body. */
  json(request: HttpRequest): Observable<unknown>;
  /** Makes one attempt, and passes the response to `read`. */
  request<T>(
    request: ExchangeRequest,
    read: (response: HttpResponse) => Observable<T>,
  ): Observable<T>;
  /** Resubscribes as `rule` allows, if the caller applied `reconnect()`. */
  retry<T>(rule: RetryRule): MonoTypeOperatorFunction<T>;
  /** This client without retries, for requests inside a custom `retry`. */
  readonly once: Http;
}

/**
 * Creates an `Http` without backoff or resumption.
 *
 * @param shouldRetryAuth - Whether to retry once after a 401 if the token or headers have changed.
 */
export function createHttp(connection: CallConnection, shouldRetryAuth = false): Http {
  const sendRequest: Http['request'] = (request, read) =>
    executeRequest(connection, request, shouldRetryAuth, read);
  const http: Omit<Http, 'once'> & { once?: Http } = {
    stream: (request) =>
      sendRequest(request, (response) => readTurn(response, request)).pipe(flattenBatches()),
    json: (request) =>
      sendRequest({ ...request, formats: [jsonFormat] }, (response) =>
        response.events<unknown>(({ data }, emit) => emit(parseJson(data))),
      ).pipe(flattenBatches(), defaultIfEmpty(undefined)),
    request: sendRequest,
    retry: () => identity,
  };
  return (http.once = http as Http);
}
