import { StreamError } from '../errors/stream-error';
import type { HttpRequest } from './http-request';

/** Adds the request's path and query to the endpoint, preserving its query string. */
export function buildUrl(endpoint: string, { path = [], query = {} }: HttpRequest): string {
  const [, base = '', search] = /^([^?#]*)\??([^#]*)/.exec(endpoint) ?? [];
  // The first segment would become the host, and receive the token.
  if (/^([a-z]+:\/*|\/{2,})$/i.test(base.trim())) {
    throw new StreamError('invalid_request', `The endpoint "${base}" has no host.`);
  }
  const location = path.length
    ? [base.replace(/\/$/, ''), ...path.map(encodeSegment)].join('/')
    : base;
  const searchParams = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value != null) searchParams.set(name, `${value}`);
  }
  const fullSearch = [search, searchParams.toString()].filter(Boolean).join('&');
  return fullSearch ? `${location}?${fullSearch}` : location;
}

function encodeSegment(segment: string): string {
  // URL parsers resolve these even when they are percent-encoded.
  if (typeof segment !== 'string' || /^\.{0,2}$/.test(segment)) {
    throw new StreamError('invalid_request', `Invalid id for a URL path segment: "${segment}".`);
  }
  return encodeURIComponent(segment);
}

/** `fetch` rejects an invalid URL like a network error, which would cause useless retries. */
export function assertFetchable(url: string): void {
  try {
    new Request(url);
  } catch {
    throw new StreamError(
      'invalid_request',
      'The endpoint is not a valid URL. It needs http:// or https:// outside a browser, and no password.',
    );
  }
}
