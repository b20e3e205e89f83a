import { map, type Observable } from 'rxjs';
import { getServerMessage } from '../errors/server-message';
import { StreamError } from '../errors/stream-error';
import type { ErrorCode } from '../model/error-data';
import { isObject, tryParseJson } from '../util/json';
import { isString, truncateText } from './decode';
import { readBodyStart } from './read-body';

/** Shorter header values are settings such as `fr`, and redacting them would corrupt the message. */
const MIN_SECRET_LENGTH = 4;

const ERROR_CODE_BY_STATUS: Readonly<Record<number, ErrorCode>> = {
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  408: 'server_error',
  409: 'conflict',
  410: 'not_found',
  429: 'rate_limited',
};

/** Fails with the error for a non-2xx response. Reads only the beginning of its body. */
export function throwHttpError(response: Response, secrets: readonly string[]): Observable<never> {
  return readBodyStart(response).pipe(
    map((body) => {
      const redactedBody = secrets.reduce(
        (text, secret) =>
          secret.length < MIN_SECRET_LENGTH ? text : text.replaceAll(secret, '[hidden]'),
        body,
      );
      throw createHttpError(response, redactedBody);
    }),
  );
}

function createHttpError({ status, headers }: Response, body: string): StreamError {
  // Browsers report status 0 for a redirect with `redirect: 'manual'`.
  if (status < 400) {
    return new StreamError(
      'protocol_error',
      'A request with custom headers cannot follow a redirect. Log in, or set endpoint to the final URL.',
      { status },
    );
  }
  const parsed = tryParseJson(body);
  const serverMessage =
    getServerMessage(parsed) || (/^\s*</.test(body) ? 'an HTML page' : body.trim());
  const fields = isObject(parsed) ? parsed : {};
  const { code, type, retryable } = isObject(fields['error']) ? fields['error'] : fields;
  return new StreamError(
    ERROR_CODE_BY_STATUS[status] ?? (status < 500 ? 'invalid_request' : 'server_error'),
    `${status === 413 ? 'The history or a file is too large. ' : ''}The server returned HTTP ${status}${serverMessage ? `: ${truncateText(serverMessage, 400)}` : '.'}`,
    {
      status,
      body,
      serverCode: [code, type].find(isString),
      // This header and `retry-after-ms` are OpenAI extensions.
      retryable:
        headers.get('x-should-retry') !== 'false' &&
        (typeof retryable === 'boolean' ? retryable : undefined),
      retryAfterMs:
        Number(headers.get('retry-after-ms')) || parseRetryAfter(headers.get('retry-after')),
    },
  );
}

/** Parses seconds or an HTTP date: https://www.rfc-editor.org/rfc/rfc9110#field.retry-after */
function parseRetryAfter(value: string | null): number | undefined {
  if (!value) return undefined;
  const seconds = Number(value);
  const delayMs = Number.isNaN(seconds) ? Date.parse(value) - Date.now() : seconds * 1000;
  return Number.isNaN(delayMs) ? undefined : Math.max(0, delayMs);
}
