import { createInterruptedError } from '../errors/stream-error';
import { createSizeLimitError, type Format } from './format';

/** One JSON value per line. Accepts every content type that servers use for NDJSON. */
export const ndjsonFormat: Format = {
  accept: 'application/x-ndjson',
  contentTypes: /json|^(text\/plain|application\/octet-stream)?$/,
  createFramer(emit, maxSize) {
    let partialLine = '';
    const checkLineSize = (line: string): string => {
      if (line.length > maxSize) throw createSizeLimitError(maxSize);
      return line;
    };
    return {
      feed(text) {
        // Only new text is searched, so a long line in small chunks takes linear time.
        let start = 0;
        for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
          const data = checkLineSize(partialLine + text.slice(start, end)).trim();
          partialLine = '';
          start = end + 1;
          if (data) emit({ data });
        }
        partialLine = checkLineSize(partialLine + text.slice(start));
      },
      end(isTruncated) {
        const data = partialLine.trim();
        // Only text that starts like an event can be a truncated event.
        if (data) emit({ data, unterminated: /^{[^\r]*$/.test(data) });
        if (isTruncated) throw createInterruptedError();
      },
    };
  },
};
