import { isErrorBody } from '../errors/server-message';
import { tryParseJson } from '../util/json';
import { toServerError } from './server-error';

/** Limits the repeated parsing of lines that are not SSE fields. */
export const MAX_UNFRAMED_LENGTH = 10_000;

/**
 * Throws `agent_error` if a line that is not an SSE field reports a failure. llama.cpp sends an
 * `error:` line, and gateways append a plain JSON body.
 *
 * @param unframedText - All such lines since the last event, including `line`.
 */
export function throwIfErrorReport(line: string, unframedText: string): void {
  const reason = /^error: ?(.*)/is.exec(line)?.[1];
  if (reason && reason !== 'null') throw toServerError(tryParseJson(reason) ?? reason);
  const body = tryParseJson(unframedText);
  if (isErrorBody(body)) throw toServerError(body);
}
