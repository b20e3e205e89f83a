import {
  EMPTY,
  NEVER,
  Subject,
  concat,
  concatMap,
  defer,
  finalize,
  from,
  fromEvent,
  map,
  takeUntil,
  takeWhile,
  tap,
  throwError,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import { readBytes } from 'turnstream';
import { toBody, type Handler } from './respond';

/** How a stream disconnects: a clean `close`, a connection `reset`, or an indefinite `stall`. */
export type DisconnectKind = 'close' | 'reset' | 'stall';

/** Selects the requests that a fault applies to. */
export interface FaultTarget {
  /** The HTTP method to match. Default: any. */
  readonly method?: string;
  /** The number of consecutive matching requests. Default: 1. */
  readonly times?: number;
}

/** A request that the server has received. */
export interface RecordedRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
  readonly body: string;
}

/** A server with fault injection. Use it as a `fetch`, or as a server's request handler. */
export interface FaultyServer {
  (input: Request | URL | string, init?: RequestInit): Promise<Response>;
  /** The last 1,000 requests, oldest first. */
  readonly requests: readonly RecordedRequest[];
  /** The number of response streams that are still open. */
  readonly openStreams: number;
  /**
   * Responds to the next request with `status`, without running the agent. The default `headers` of
   * a 503 are `Retry-After: 0`, which tells the client that the request had no effect.
   */
  refuse(
    status: number,
    options?: FaultTarget & { readonly headers?: HeadersInit; readonly body?: string },
  ): void;
  /** Fails the next request as `fetch` does when it cannot connect. */
  unreachable(target?: FaultTarget): void;
  /** Handles the next request, then discards the response and fails with a network error. */
  loseResponse(target?: FaultTarget): void;
  /** Disconnects the next stream after `afterBytes` bytes. */
  cut(how: DisconnectKind, afterBytes: number): void;
  /** Disconnects every open stream immediately. */
  drop(how?: DisconnectKind): void;
  /** Pipes the bytes of every later stream through `operator`, such as {@link inReadsOf}. */
  reshape(operator: MonoTypeOperatorFunction<Uint8Array>): void;
}

const RETRY_NOW: HeadersInit = { 'retry-after': '0' };

interface RequestFault {
  readonly method: string | undefined;
  times: number;
  readonly respond: Handler;
}

const MAX_RECORDED_REQUESTS = 1000;

/** Adds fault injection to `handler`. Successful responses that are not JSON count as streams. */
export function withFaults(handler: Handler): FaultyServer {
  const requests: RecordedRequest[] = [];
  const faults: RequestFault[] = [];
  const pendingCuts: { how: DisconnectKind; afterBytes: number }[] = [];
  const transforms: MonoTypeOperatorFunction<Uint8Array>[] = [];
  const disconnects$ = new Subject<DisconnectKind>();
  let openStreams = 0;

  const addFault = ({ method, times = 1 }: FaultTarget, respond: Handler): void =>
    void faults.push({ method, times, respond });

  const injectStreamFaults = (response: Response, signal: AbortSignal): Response => {
    const cut = pendingCuts.shift();
    let disconnectKind: DisconnectKind | undefined;
    let remainingBytes = cut?.afterBytes ?? Infinity;
    const delivered$ = transforms
      .reduce((bytes$, transform) => transform(bytes$), readBytes(response))
      .pipe(
        map((bytes) => {
          const allowedBytes = bytes.subarray(0, remainingBytes);
          remainingBytes -= allowedBytes.length;
          if (!remainingBytes) disconnectKind = cut?.how;
          return allowedBytes;
        }),
        takeWhile(() => !disconnectKind, true),
        takeUntil(disconnects$.pipe(tap((how) => (disconnectKind = how)))),
      );
    const aborted$ = fromEvent(signal, 'abort').pipe(
      concatMap(() => throwError(() => signal.reason as unknown)),
    );
    openStreams++;
    const bytes$ = concat(
      delivered$,
      defer(() => createStreamEnd(disconnectKind)),
    ).pipe(
      takeUntil(aborted$),
      finalize(() => openStreams--),
    );
    return new Response(toBody(bytes$), response);
  };

  const handleRequest = async (
    input: Request | URL | string,
    init?: RequestInit,
  ): Promise<Response> => {
    const request = toRequest(input, init);
    const signal = init?.signal ?? request.signal;
    signal.throwIfAborted();
    const { method, url, headers } = request;
    requests.push({ method, url: new URL(url), headers, body: await request.clone().text() });
    if (requests.length > MAX_RECORDED_REQUESTS) requests.shift();

    const fault = faults.find(
      (candidate) => candidate.times > 0 && (candidate.method ?? method) === method,
    );
    if (fault) {
      fault.times--;
      return fault.respond(request);
    }
    const response = await handler(request);
    const isStream =
      response.ok &&
      response.status !== 204 &&
      response.body &&
      !response.headers.get('content-type')?.startsWith('application/json');
    return isStream ? injectStreamFaults(response, signal) : response;
  };

  const controls: Omit<Pick<FaultyServer, keyof FaultyServer>, 'openStreams'> = {
    requests,
    refuse: (status, { headers = status === 503 ? RETRY_NOW : {}, body, ...target } = {}) =>
      addFault(target, () => new Response(body, { status, headers })),
    unreachable: (target = {}) => addFault(target, () => Promise.reject(createConnectionError())),
    loseResponse: (target = {}) =>
      addFault(target, async (request) => {
        await (await handler(request)).body?.cancel();
        throw createConnectionError();
      }),
    cut: (how, afterBytes) => void pendingCuts.push({ how, afterBytes }),
    drop: (how = 'reset') => disconnects$.next(how),
    reshape: (operator) => void transforms.push(operator),
  };
  return Object.defineProperty(Object.assign(handleRequest, controls), 'openStreams', {
    get: () => openStreams,
  }) as FaultyServer;
}

/** Splits each chunk into chunks of at most `size` bytes. */
export function inReadsOf(size: number): MonoTypeOperatorFunction<Uint8Array> {
  return concatMap((bytes) =>
    from(
      Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      ),
    ),
  );
}

function toRequest(input: Request | URL | string, init: RequestInit | undefined): Request {
  if (typeof input === 'object' && 'method' in input) return input;
  // The caller observes `init.signal` directly: under jsdom, `Request` rejects jsdom's
  // `AbortSignal`.
  return new Request(new URL(input, 'http://localhost'), { ...init, signal: null });
}

function createStreamEnd(disconnectKind: DisconnectKind | undefined): Observable<never> {
  if (disconnectKind === 'reset') return throwError(createConnectionError);
  return disconnectKind === 'stall' ? NEVER : EMPTY;
}

function createConnectionError(): TypeError {
  return new TypeError('withFaults(): simulated network failure.');
}
