import { createSizeLimitError, type Format } from './format';

/** Emits the complete body as one frame, or no frame if the body is empty. */
export const jsonFormat: Format = {
  accept: 'application/json',
  contentTypes: /json$|^(text\/plain)?$/,
  createFramer(emit, maxSize) {
    let data = '';
    return {
      feed(text) {
        data += text;
        if (data.length > maxSize) throw createSizeLimitError(maxSize);
      },
      end() {
        if (data) emit({ data, unterminated: /^\s*[[{]/.test(data) });
      },
    };
  },
};
