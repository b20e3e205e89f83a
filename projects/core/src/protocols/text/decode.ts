import {
  StreamError,
  agentError,
  isObject,
  isString,
  ndjsonFormat,
  parseJson,
  tryParseJson,
  type Decode,
  type Format,
  type StreamRequest,
} from 'turnstream';
import { isErrorBody, toServerError } from 'turnstream/internal';
import type { TextEvent } from './events';
import { LeadingSpaceDetector, type LeadingSpace } from './leading-space';
import { RAW_END, RAW_TEXT, createRawFormat } from './raw-format';
import { createTokenSseFormat } from './token-sse-format';

const END_EVENT_NAMES: readonly unknown[] = ['done', 'end'];
const TEXT_EVENT_NAMES = ['message', 'token', 'delta', 'text', 'content', 'chunk'];
/** Includes a missing content type, as from FastAPI's `StreamingResponse`. */
const PLAIN_CONTENT_TYPES = /^(text\/(plain|markdown))?$/;
const PLAIN_OR_SSE_CONTENT_TYPES = /^(text\/(plain|markdown|event-stream))?$/;

export interface DecodeOptions<Json> {
  /** Default: `sse` for `text/event-stream` or with `selectText`, else `raw`. */
  readonly format?: 'raw' | 'sse';
  /**
   * Whether the space after `data:` is part of the token, as up to Spring 7.0. Default: `strip`,
   * unless a token without that space shows that the server adds none.
   */
  readonly leadingSpace?: LeadingSpace;
  /** The text, or the SSE event's name, that ends a reply. A close without it is an interruption. */
  readonly endMarker?: string | { readonly event: string };
  /** The names of the SSE events that carry text, besides unnamed ones. */
  readonly textEvents?: readonly string[];
  /** Returns the text in an event's JSON, if any. It may throw a `StreamError` to fail the turn. */
  readonly selectText?: (json: Json, eventName: string | undefined) => string | null | undefined;
}

/** Creates the members of a `StreamRequest` that read one reply. */
export function createReader<Json>(
  options: DecodeOptions<Json>,
): Pick<StreamRequest<TextEvent>, 'formats' | 'decode' | 'isLast' | 'onClose'> {
  const { endMarker, selectText, textEvents = selectText ? undefined : TEXT_EVENT_NAMES } = options;
  const spaceDetector = new LeadingSpaceDetector(options.leadingSpace);
  let hasText = false;

  const isEnd = (data: string, event: string | undefined): boolean => {
    if (!endMarker) return data === '[DONE]' || END_EVENT_NAMES.includes(event);
    return isString(endMarker) ? data === endMarker : event === endMarker.event;
  };

  const emitText = (delta: string, emit: (event: TextEvent) => void): void => {
    if (!delta) return;
    hasText = true;
    emit({ type: 'text', delta });
  };

  const decode: Decode<TextEvent> = (frame, emit) => {
    const { event } = frame;
    if (event === RAW_TEXT) return emitText(frame.data, emit);
    const data = spaceDetector.removePrefix(frame.data);
    if (event === RAW_END || isEnd(data, event)) return emit({ type: 'done' });
    // Truncated JSON fails to parse, but a truncated token or end marker would pass as text.
    if (frame.unterminated && (!selectText || !data || event === 'error')) return;
    if (event === 'error') {
      return emit({ type: 'error', error: toServerError(tryParseJson(data) ?? data) });
    }
    if (event && (!frame.data || textEvents?.includes(event) === false)) {
      return emit({ type: 'unknown', raw: { event, data } });
    }
    if (!selectText) {
      const text = spaceDetector.inspectToken(frame.data);
      if (text) emit({ type: 'text-replaced', text });
      return emitText(spaceDetector.removePrefix(frame.data), emit);
    }
    // An event without data is a heartbeat.
    if (!data) return;
    const json = parseJson(data);
    if (isErrorEvent(json)) return emit({ type: 'error', error: toServerError(json) });
    const delta = selectText(json as Json, event);
    if (delta == null) emit({ type: 'unknown', raw: { event, data } });
    else emitText(checkText(delta), emit);
  };

  return {
    formats: createFormats(options),
    decode,
    isLast: ({ type }) => type === 'done' || type === 'error',
    onClose() {
      if (endMarker) return undefined;
      if (hasText) return { type: 'done' };
      const message =
        "The response had no text. Check the server's log, and the options selectText and textEvents.";
      return { type: 'error', error: agentError(message) };
    },
  };
}

function createFormats<Json>(options: DecodeOptions<Json>): Format[] {
  const { format, endMarker, selectText } = options;
  const markerText = isString(endMarker) ? endMarker : undefined;
  if (format === 'raw') return [createRawFormat(PLAIN_OR_SSE_CONTENT_TYPES, markerText)];
  if (format === 'sse' || selectText) {
    const sseFormat = createTokenSseFormat(PLAIN_OR_SSE_CONTENT_TYPES);
    return selectText ? [sseFormat, ndjsonFormat] : [sseFormat];
  }
  return [
    createTokenSseFormat(/^text\/event-stream$/),
    createRawFormat(PLAIN_CONTENT_TYPES, markerText),
  ];
}

/** Without a `type`, only `error` counts, because `message` is also a common name for the text. */
function isErrorEvent(json: unknown): boolean {
  return isObject(json) && (isString(json['type']) ? isErrorBody(json) : !!json['error']);
}

function checkText(delta: unknown): string {
  if (isString(delta)) return delta;
  throw new StreamError(
    'protocol_error',
    `selectText must return a string, null or undefined, but returned a value of type ${typeof delta}.`,
  );
}
