/** A value, or a function that is called for each request to get it. */
export type PerRequest<T> = T | (() => T | PromiseLike<T>);

/** Headers by name. A `null` or `undefined` value is omitted. */
export type HeaderValues = Readonly<Record<string, string | number | null | undefined>> | Headers;

/** The part of `fetch` that the transport uses. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** The connection options that every protocol's factory accepts. */
export interface ConnectionOptions {
  /** May be relative in a browser. */
  readonly endpoint: string;
  /** Sent as `Authorization: Bearer`, unless it is empty. */
  readonly token?: PerRequest<string | null | undefined>;
  /** Override all other headers, case-insensitively. */
  readonly headers?: PerRequest<HeaderValues | undefined>;
  readonly credentials?: RequestCredentials;
  readonly fetch?: Fetch;
  /** The idle time before a `stalled` error. Default: 5 minutes, or 40 s with server heartbeats. */
  readonly idleTimeoutMs?: number;
  /**
   * How long a reply may send only heartbeats before a `stalled` error. Default: 30 minutes, or
   * `idleTimeoutMs` if that is longer.
   */
  readonly eventTimeoutMs?: number;
  /** The maximum length of one event or JSON response, in characters. Default: 64 Mi. */
  readonly maxEventSize?: number;
}

/** The options that every agent call accepts. */
export interface CallOptions {
  /** Aborting it closes the connection and fails the call with `aborted`. */
  readonly signal?: AbortSignal;
}
