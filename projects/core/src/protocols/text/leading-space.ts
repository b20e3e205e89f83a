/** Whether the space after `data:` is part of the token (`keep`) or of the prefix (`strip`). */
export type LeadingSpace = 'keep' | 'strip';

/** A server whose prefix has a space writes it on every line. */
const UNSPACED_LINE_PATTERN = /(?:^|\n)[^ \n]/;
/** Bounds the memory of a long reply. Real text has a token without a leading space far earlier. */
const MAX_AMBIGUOUS_LENGTH = 10_000;

/** Finds out from one reply's tokens whether the space after `data:` is text, as up to Spring 7.0. */
export class LeadingSpaceDetector {
  #mode: LeadingSpace | undefined;
  /** The tokens so far with their spaces, while the mode is unknown. */
  #ambiguousText = '';

  /** @param mode - If given, nothing is detected. */
  constructor(mode: LeadingSpace | undefined) {
    this.#mode = mode;
  }

  /** Returns an event's `data` as the server meant it, as far as that is known. */
  removePrefix(data: string): string {
    if (this.#mode === 'keep') return data;
    const text = data.startsWith(' ') ? data.slice(1) : data;
    return text.includes('\n') ? text.replaceAll('\n ', '\n') : text;
  }

  /** Returns the text before this token, if the token proves that spaces were wrongly removed. */
  inspectToken(data: string): string | undefined {
    if (this.#mode) return undefined;
    if (UNSPACED_LINE_PATTERN.test(data)) {
      this.#mode = 'keep';
      return this.#ambiguousText.includes(' ') ? this.#ambiguousText : undefined;
    }
    this.#ambiguousText += data;
    if (this.#ambiguousText.length > MAX_AMBIGUOUS_LENGTH) this.#mode = 'strip';
    return undefined;
  }
}
