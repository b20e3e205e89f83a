import type { HeaderValues, PerRequest } from './connection-options';

/** One request to the agent's endpoint, or to a path under it. */
export interface HttpRequest {
  /** Default: `POST` with a `body`, else `GET`. */
  readonly method?: string;
  /** Segments after the endpoint. Each is percent-encoded. */
  readonly path?: readonly string[];
  readonly query?: Readonly<Record<string, string | number | null | undefined>>;
  /** Protocol-specific headers. */
  readonly headers?: HeaderValues;
  /** Headers with user data. They are protected in the same way as the `headers` option. */
  readonly privateHeaders?: PerRequest<HeaderValues | undefined>;
  /** Sent as JSON, unless it is `FormData`. */
  readonly body?: unknown;
  /** A GET that has an effect, such as starting a turn. It is retried and recorded as a POST is. */
  readonly isWrite?: boolean;
  /** The server is known to de-duplicate this request, so `reconnect` may retry it. */
  readonly idempotent?: boolean;
  /** The default for `idleTimeoutMs`, if the protocol has heartbeats. */
  readonly idleTimeoutMs?: number;
  /** Suspends the idle timeout while it returns `true`, such as while awaiting the user. */
  readonly isWaiting?: () => boolean;
}

export function getMethod({ method, body }: HttpRequest): string {
  return method ?? (body === undefined ? 'GET' : 'POST');
}

export function isRead(request: HttpRequest): boolean {
  return getMethod(request) === 'GET' && !request.isWrite;
}
