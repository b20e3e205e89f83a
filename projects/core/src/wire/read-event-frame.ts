import { isErrorBody } from '../errors/server-message';
import { parseJson } from '../transport/decode';
import type { Frame } from '../transport/format';
import { toServerError } from '../transport/server-error';
import { isObject, tryParseJson } from '../util/json';

/**
 * Reads a frame of a protocol whose events have a `type`. Throws `agent_error` for an error that a
 * gateway wrote in another format, which would otherwise be skipped as an unknown event.
 *
 * @param normalize - Converts the frame's JSON, given the frame's name.
 */
export function readEventFrame<Event extends { readonly type: string }>(
  { data, event: name }: Frame,
  readEvent: (raw: unknown) => Event,
  normalize?: (json: unknown, name: string | undefined) => unknown,
): Event {
  const isErrorFrame = name === 'error';
  const json = isErrorFrame ? (tryParseJson(data) ?? data) : parseJson(data);
  const raw = normalize ? normalize(json, name) : json;
  const event = isObject(raw) && raw['type'] ? readEvent(raw) : undefined;
  if (event && event.type !== 'unknown') return event;
  if (isErrorFrame || isErrorBody(raw)) throw toServerError(raw);
  // Without a `type`, this throws `protocol_error`.
  return event ?? readEvent(raw);
}
