import { StreamError, type Format, type Frame, type Framer } from 'turnstream';
import {
  MAX_UNFRAMED_LENGTH,
  createInterruptedError,
  createSizeLimitError,
  throwIfErrorReport,
  truncateText,
} from 'turnstream/internal';

const DATA_PREFIX = 'data:';
/** Short lines have a high memory overhead, so each counts as this many more characters. */
const LINE_OVERHEAD = 64;

/**
 * Server-sent events whose whitespace is content. Unlike a standard parser, it keeps the space after
 * `data:`, which up to Spring 7.0 belongs to the token, and emits named events without data.
 */
export function createTokenSseFormat(contentTypes: RegExp): Format {
  return {
    accept: 'text/event-stream, text/plain',
    contentTypes,
    createFramer: (emit, maxSize) => new TokenSseFramer(emit, maxSize),
  };
}

class TokenSseFramer implements Framer {
  readonly #emit: (frame: Frame) => void;
  readonly #maxSize: number;
  #partialLine = '';
  #endsWithCarriageReturn = false;
  #data: string | undefined;
  #eventName: string | undefined;
  #hasId = false;
  #eventSize = 0;
  /** The lines of what may be a gateway's JSON error. */
  #unframedText = '';

  constructor(emit: (frame: Frame) => void, maxSize: number) {
    this.#emit = emit;
    this.#maxSize = maxSize;
  }

  feed(chunk: string): void {
    const text = this.#normalizeLineBreaks(chunk);
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.#readLine(this.#partialLine + text.slice(start, end));
      this.#partialLine = '';
      start = end + 1;
    }
    this.#partialLine += text.slice(start);
    if (this.#partialLine.length > this.#maxSize) throw createSizeLimitError(this.#maxSize);
  }

  end(isTruncated?: boolean): void {
    const line = this.#partialLine;
    if (/^(data|event):/.test(line)) this.#readLine(line);
    else if (line) throwIfErrorReport(line, this.#unframedText + line);
    if (this.#unframedText) throw createUnframedError(this.#unframedText);
    const isInEvent = this.#data !== undefined || this.#eventName || this.#hasId;
    if (!line && !isTruncated && !isInEvent) return;
    // If this is the end marker, the turn is complete and the error has no subscriber.
    this.#emit({ data: this.#data ?? '', event: this.#eventName, unterminated: true });
    throw createInterruptedError();
  }

  #normalizeLineBreaks(chunk: string): string {
    if (!chunk) return chunk;
    const text = this.#endsWithCarriageReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk;
    const hasCarriageReturn = text.includes('\r');
    this.#endsWithCarriageReturn = hasCarriageReturn && text.endsWith('\r');
    return hasCarriageReturn ? text.replace(/\r\n?/g, '\n') : text;
  }

  #readLine(line: string): void {
    if (!line) this.#dispatchEvent();
    else if (line.startsWith(DATA_PREFIX) || line === 'data') this.#appendData(line);
    else if (line.startsWith('event:')) this.#eventName = line.slice('event:'.length).trim();
    else if (line.startsWith('id:')) this.#hasId = true;
    else if (!/^(retry)?:/.test(line)) this.#readUnframedLine(line);
  }

  #appendData(line: string): void {
    const value = line.slice(DATA_PREFIX.length);
    this.#eventSize += value.length + (this.#data === undefined ? 0 : LINE_OVERHEAD);
    if (this.#eventSize > this.#maxSize) throw createSizeLimitError(this.#maxSize);
    this.#data = this.#data === undefined ? value : `${this.#data}\n${value}`;
  }

  #readUnframedLine(line: string): void {
    const text = (this.#unframedText += line);
    throwIfErrorReport(line, text);
    // JSON can continue on the next lines.
    if (!/^\s*[[{]/.test(text) || text.length > MAX_UNFRAMED_LENGTH) {
      throw createUnframedError(text);
    }
  }

  #dispatchEvent(): void {
    if (this.#unframedText) throw createUnframedError(this.#unframedText);
    const data = this.#data ?? '';
    const event = this.#eventName;
    this.#data = this.#eventName = undefined;
    this.#hasId = false;
    this.#eventSize = 0;
    // An unnamed event without data is an empty token or a heartbeat.
    if (data || event) this.#emit({ data, event });
  }
}

/** Skipping the line, as the standard says, would lose the text after a token's line break. */
function createUnframedError(line: string): StreamError {
  return new StreamError(
    'protocol_error',
    `The line "${truncateText(line)}" is not an SSE field. The server must start each line of a token with "data:", or send JSON.`,
  );
}
