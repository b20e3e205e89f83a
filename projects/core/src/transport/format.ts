import { StreamError } from '../errors/stream-error';

/** One unit of a response body: an SSE event, an NDJSON line, or a complete JSON document. */
export interface Frame {
  readonly data: string;
  /** The SSE `event:` name. */
  readonly event?: string | undefined;
  /** The SSE `id:`. */
  readonly id?: string | undefined;
  /** The body ended inside this frame, so it may be truncated. */
  readonly unterminated?: boolean;
}

/** Splits one body's text into frames. */
export interface Framer {
  feed(text: string): void;
  /** @param isTruncated - The body ended inside a UTF-8 sequence. */
  end(isTruncated?: boolean): void;
}

/** Defines how a response body is split into frames. */
export interface Format {
  /** The value of the `Accept` header. */
  readonly accept: string;
  /** Matches the supported content types, in lower case and without parameters. */
  readonly contentTypes: RegExp;
  createFramer(emit: (frame: Frame) => void, maxSize: number): Framer;
}

export function createSizeLimitError(maxSize: number): StreamError {
  return new StreamError(
    'too_large',
    `An event exceeds maxEventSize (${maxSize} characters). Raise the limit if that is expected.`,
  );
}

/** Returns the first format that matches the content type, or throws an error that names it. */
export function selectFormat(headers: Headers, formats: readonly Format[]): Format {
  const contentType = (headers.get('content-type') ?? '')
    .replace(/[;,].*/, '')
    .trim()
    .toLowerCase();
  const format = formats.find(({ contentTypes }) => contentTypes.test(contentType));
  if (format) return format;
  const expected = formats.map(({ accept }) => accept).join(' or ');
  throw new StreamError(
    'protocol_error',
    `Expected Content-Type ${expected}, but got ${describeContentType(contentType)}`,
  );
}

function describeContentType(contentType: string): string {
  if (contentType.includes('html')) {
    return 'an HTML page. Check the endpoint, and whether it requires a login.';
  }
  return contentType === 'text/event-stream'
    ? 'server-sent events. Use an SSE protocol, such as agUi() from turnstream/ag-ui.'
    : `${contentType}. Check the endpoint and its protocol.`;
}
