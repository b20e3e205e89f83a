const OPEN_TAG = '<think>';
const CLOSE_TAG = '</think>';

/** A run of `content`, without tags. */
export interface ContentSegment {
  readonly type: 'text' | 'reasoning';
  readonly delta: string;
}

/** Separates a leading `<think>…</think>` from the text, wherever the deltas split the tags. */
export class ThinkTagSplitter {
  /** In `text`, the caller can skip `split`, because a later tag is part of the text. */
  phase: 'start' | 'reasoning' | 'closed' | 'text' = 'start';
  /** Content that may be the beginning of a tag. */
  #buffer = '';

  split(delta: string): ContentSegment[] {
    this.#buffer += delta;
    const segments: ContentSegment[] = [];
    if (this.phase === 'start') {
      const content = this.#buffer.trimStart();
      if (content.startsWith(OPEN_TAG)) {
        this.#buffer = content.slice(OPEN_TAG.length);
        this.phase = 'reasoning';
      } else if (!OPEN_TAG.startsWith(content)) this.phase = 'text';
    }
    if (this.phase === 'reasoning') {
      const tagIndex = this.#buffer.indexOf(CLOSE_TAG);
      segments.push(...this.#take('reasoning', tagIndex < 0 ? this.#findPartialTag() : tagIndex));
      if (tagIndex < 0) return segments;
      this.#buffer = this.#buffer.slice(CLOSE_TAG.length);
      this.phase = 'closed';
    }
    if (this.phase === 'closed') {
      // Chat templates put blank lines between the tag and the answer.
      this.#buffer = this.#buffer.trimStart();
      if (this.#buffer) this.phase = 'text';
    }
    return this.phase === 'text' ? [...segments, ...this.flush()] : segments;
  }

  /** Returns the buffered content, once no more can complete a tag. */
  flush(): ContentSegment[] {
    return this.#take(this.phase === 'reasoning' ? 'reasoning' : 'text', this.#buffer.length);
  }

  #take(type: ContentSegment['type'], length: number): ContentSegment[] {
    const delta = this.#buffer.slice(0, length);
    this.#buffer = this.#buffer.slice(length);
    return delta ? [{ type, delta }] : [];
  }

  /** The index at which an incomplete closing tag starts, or the buffer's length. */
  #findPartialTag(): number {
    const index = this.#buffer.lastIndexOf('<');
    return index >= 0 && CLOSE_TAG.startsWith(this.#buffer.slice(index))
      ? index
      : this.#buffer.length;
  }
}
