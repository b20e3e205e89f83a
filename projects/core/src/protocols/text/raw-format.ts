import type { Format } from 'turnstream';
import { createInterruptedError } from 'turnstream/internal';

/* Frame names that no SSE event can have, because they contain a line break. */
export const RAW_TEXT = '\ntext';
export const RAW_END = '\nend';

/** A body without framing. Each chunk is a frame, and the text ends before `endMarker`. */
export function createRawFormat(contentTypes: RegExp, endMarker: string | undefined): Format {
  return {
    accept: 'text/*',
    contentTypes,
    createFramer(emit) {
      /** It may be the beginning of `endMarker`. */
      let withheldText = '';
      return {
        feed(chunk) {
          if (!endMarker) return emit({ event: RAW_TEXT, data: chunk });
          const text = withheldText + chunk;
          const markerIndex = text.indexOf(endMarker);
          const textEnd = markerIndex < 0 ? findPartialMarker(text, endMarker) : markerIndex;
          withheldText = text.slice(textEnd);
          emit({ event: RAW_TEXT, data: text.slice(0, textEnd) });
          if (markerIndex >= 0) emit({ event: RAW_END, data: '' });
        },
        end(isTruncated) {
          if (isTruncated) throw createInterruptedError();
        },
      };
    },
  };
}

/** Returns the index of the longest suffix of `text` that starts `marker`, or `text.length`. */
function findPartialMarker(text: string, marker: string): number {
  let index = Math.max(0, text.length - marker.length + 1);
  while (!marker.startsWith(text.slice(index))) index++;
  return index;
}
