import { createParser } from 'eventsource-parser';
import { StreamError } from '../errors/stream-error';
import { MAX_UNFRAMED_LENGTH, throwIfErrorReport } from './error-report';
import { createSizeLimitError, type Format } from './format';

/** The parser stores each line as a separate string, so short lines have a high memory overhead. */
const MAX_DATA_LINES = 1_000_000;

/** Server-sent events. Custom servers often omit the content type or send `text/plain`. */
export const sseFormat: Format = {
  accept: 'text/event-stream',
  contentTypes: /^(text\/(event-stream|plain))?$/,
  createFramer(emit, maxSize) {
    let hasEnded = false;
    let eventCount = 0;
    let dataLineCount = 0;
    let unframedText = '';
    let partialLine = '';
    const parser = createParser({
      maxBufferSize: maxSize,
      onEvent(frame) {
        eventCount++;
        unframedText = '';
        if (frame.data.length > maxSize) throw createSizeLimitError(maxSize);
        // An empty `data:` line is a heartbeat.
        if (frame.data) emit(hasEnded ? { ...frame, unterminated: true } : frame);
      },
      onError({ type, line = '' }) {
        if (type === 'max-buffer-size-exceeded') throw createSizeLimitError(maxSize);
        if (unframedText.length > MAX_UNFRAMED_LENGTH) return;
        unframedText += line;
        throwIfErrorReport(line, unframedText);
      },
    });
    return {
      feed(text) {
        // The parser skips an incomplete line that is no SSE field, which may be an error report.
        const end = findLastLineEnd(text);
        const lines = end ? partialLine + text.slice(0, end) : '';
        partialLine = end ? text.slice(end) : partialLine + text;
        const previousEventCount = eventCount;
        parser.feed(lines);
        if (partialLine.length > maxSize) throw createSizeLimitError(maxSize);
        dataLineCount = eventCount > previousEventCount ? 0 : dataLineCount + countDataLines(lines);
        if (dataLineCount > MAX_DATA_LINES) {
          throw new StreamError(
            'too_large',
            `An SSE event exceeds ${MAX_DATA_LINES} data lines. Check that the server ends each event with a blank line.`,
          );
        }
      },
      end() {
        hasEnded = true;
        parser.feed(`${partialLine}\n\n`);
      },
    };
  },
};

/** Returns the index after the last line break, or 0. */
function findLastLineEnd(text: string): number {
  if (text.endsWith('\n')) return text.length;
  // A forward search is many times faster on a long line.
  const findEnd = (lineBreak: string): number =>
    text.includes(lineBreak) ? text.lastIndexOf(lineBreak) + 1 : 0;
  return Math.max(findEnd('\n'), findEnd('\r'));
}

function countDataLines(text: string): number {
  return text.match(/^data/gm)?.length ?? 0;
}
