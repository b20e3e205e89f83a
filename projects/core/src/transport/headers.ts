import { StreamError } from '../errors/stream-error';
import type { ConnectionOptions, HeaderValues, PerRequest } from './connection-options';
import type { HttpRequest } from './http-request';

export interface ResolvedHeaders {
  readonly headers: Headers;
  /** The user-supplied values, which must be redacted from error messages. */
  readonly secrets: readonly string[];
  /**
   * Whether a user-supplied header would follow a cross-origin redirect. `Authorization` does not.
   */
  readonly hasCustomHeaders: boolean;
}

/** Evaluates the token and the headers for one request. Later entries take precedence. */
export async function resolveHeaders(
  connection: ConnectionOptions,
  request: HttpRequest,
  defaults: HeaderValues,
): Promise<ResolvedHeaders> {
  const token = await resolveOption(connection.token, 'token');
  const userEntries = [
    ...toHeaderEntries(token ? { authorization: `Bearer ${token}` } : undefined),
    ...toHeaderEntries(await resolveOption(request.privateHeaders, 'config')),
    ...toHeaderEntries(await resolveOption(connection.headers, 'headers')),
  ];
  const headers = new Headers();
  for (const [name, value] of [
    ...toHeaderEntries(defaults),
    ...toHeaderEntries(request.headers),
    ...userEntries,
  ]) {
    try {
      headers.set(name, value);
    } catch {
      // No `cause`: the platform's message quotes the value.
      throw new StreamError(
        'invalid_request',
        `Invalid header "${name}". Use an ASCII name, and encodeURIComponent() for the value.`,
      );
    }
  }
  return {
    headers,
    secrets: userEntries.map(([, value]) => value.replace(/^Bearer /i, '').trim()),
    hasCustomHeaders: userEntries.some(([name]) => name.toLowerCase() !== 'authorization'),
  };
}

/** Evaluates an option that may be a function. */
export async function resolveOption<T>(option: PerRequest<T>, name: string): Promise<T> {
  try {
    return typeof option === 'function' ? await (option as () => T | PromiseLike<T>)() : option;
  } catch (cause) {
    if (cause instanceof StreamError) throw cause;
    // A token request that fails while offline is a transient error.
    const isOffline = (globalThis.navigator as Navigator | undefined)?.onLine === false;
    const message = `The "${name}" function threw, so no request was sent. See error.cause.`;
    throw new StreamError(isOffline ? 'network_error' : 'unauthorized', message, { cause });
  }
}

function toHeaderEntries(values: HeaderValues = {}): [string, string][] {
  if (Symbol.iterator in values) return [...values];
  return Object.entries(values).flatMap(([name, value]) =>
    value == null ? [] : [[name, `${value}`]],
  );
}
