import { isString } from 'turnstream';
import { readArray, readString, toFields, type Emit, type Fields } from './decode-fields';
import type { ReasoningField } from './events';
import { toAudioPart, toImagePart, toSourcePart } from './parts';
import { appendDetail, getDetailText } from './reasoning-details';
import { ThinkTagSplitter, type ContentSegment } from './think-tag-splitter';

/** The id that a text part gets when a source follows it. */
export const CITED_TEXT_ID = 'cited-text';

/** Decodes all of one message's deltas but their tool calls. */
export class ContentDecoder {
  readonly #splitter = new ThinkTagSplitter();
  readonly #details: Fields[] = [];
  #hasNewDetails = false;
  #hasReasoningField = false;
  #hasEmptyReasoning = false;
  #hasSource = false;
  /** Providers repeat sources and images in later chunks. */
  readonly #knownUrls = new Set<string>();
  #audioData = '';
  readonly #audioFormat: unknown;

  /** @param audioFormat - The request's `audio.format`, which the response does not repeat. */
  constructor(audioFormat: unknown) {
    this.#audioFormat = audioFormat;
  }

  read(delta: Fields, emit: Emit): void {
    const { content, refusal, annotations, images, audio } = delta;
    // Some servers send the same reasoning in both fields.
    const field = delta['reasoning_content'] ? 'reasoning_content' : 'reasoning';
    const reasoning = field === 'reasoning' ? delta['reasoning'] : delta['reasoning_content'];
    if (reasoning) {
      this.#hasReasoningField = true;
      emitReasoning(readString(reasoning, field), field, emit);
    } else if (!this.#hasReasoningField) this.#readEmptyReasoning(delta, emit);
    if (delta['reasoning_details']) this.#readDetails(delta['reasoning_details'], emit);
    // Providers reject the details of unfinished reasoning, which lack their signature.
    if (this.#hasNewDetails && (content || delta['tool_calls'])) this.#emitDetails(emit);

    if (Array.isArray(content)) for (const block of content) this.#readBlock(block, emit);
    else this.#readText(readString(content, 'content'), emit);
    if (refusal) this.#emitText(readString(refusal, 'refusal'), emit);
    if (annotations) this.#readAnnotations(annotations, emit);
    if (images) for (const image of readArray(images, 'images')) this.#readImage(image, emit);
    if (audio) {
      const { data, transcript } = toFields(audio);
      this.#audioData += readString(data, 'audio');
      this.#emitText(readString(transcript, 'transcript'), emit);
    }
  }

  /** Emits what was withheld until the end of the message. */
  flush(emit: Emit): void {
    if (this.#hasNewDetails) this.#emitDetails(emit);
    this.flushOutput(emit);
  }

  /** Emits the withheld text and audio, which an unfinished message keeps too. */
  flushOutput(emit: Emit): void {
    const audioData = this.#audioData;
    this.#audioData = '';
    this.#emitSegments(this.#splitter.flush(), emit);
    if (audioData) emit({ type: 'file', file: toAudioPart(audioData, this.#audioFormat) });
  }

  /** DeepSeek requires the `reasoning_content` of a message with calls, even if it is empty. */
  #readEmptyReasoning(delta: Fields, emit: Emit): void {
    this.#hasEmptyReasoning ||= delta['reasoning_content'] === '';
    if (!this.#hasEmptyReasoning || !readArray(delta['tool_calls'], 'tool_calls').length) return;
    this.#hasReasoningField = true;
    emit({ type: 'reasoning', delta: '', field: 'reasoning_content' });
  }

  #readText(text: string, emit: Emit): void {
    if (this.#splitter.phase === 'text') this.#emitText(text, emit);
    else if (text) this.#emitSegments(this.#splitter.split(text), emit);
  }

  /** Reads an item of a `content` list. Unknown types are skipped. */
  #readBlock(block: unknown, emit: Emit): void {
    if (isString(block)) return this.#readText(block, emit);
    const { type, text, thinking, refusal } = toFields(block);
    if (type === 'image_url') this.#readImage(block, emit);
    else if (type === 'thinking' || type === 'reasoning') {
      // Mistral nests a list of text blocks.
      for (const item of [thinking ?? text].flat()) {
        const delta = isString(item) ? item : readString(toFields(item)['text'], 'thinking');
        emitReasoning(delta, 'content', emit);
      }
    } else this.#readText(readString(text ?? refusal, 'text'), emit);
  }

  #readDetails(details: unknown, emit: Emit): void {
    for (const detail of readArray(details, 'reasoning_details').map(toFields)) {
      appendDetail(this.#details, detail);
      this.#hasNewDetails = true;
      if (!this.#hasReasoningField) emitReasoning(getDetailText(detail), 'reasoning', emit);
    }
  }

  #readAnnotations(annotations: unknown, emit: Emit): void {
    for (const annotation of readArray(annotations, 'annotations')) {
      const source = toSourcePart(annotation);
      if (!source || !this.#addUrl(source.url)) continue;
      this.#hasSource = true;
      emit({ type: 'source', source });
    }
  }

  #readImage(image: unknown, emit: Emit): void {
    const file = toImagePart(image);
    if (file && this.#addUrl(file.url)) emit({ type: 'file', file });
  }

  /** Returns whether `url` is new. */
  #addUrl(url = ''): boolean {
    return this.#knownUrls.size < this.#knownUrls.add(url).size;
  }

  #emitDetails(emit: Emit): void {
    this.#hasNewDetails = false;
    emit({ type: 'reasoning-details', details: [...this.#details] });
  }

  #emitSegments(segments: readonly ContentSegment[], emit: Emit): void {
    for (const { type, delta } of segments) {
      if (type === 'text') this.#emitText(delta, emit);
      else emitReasoning(delta, 'content', emit);
    }
  }

  #emitText(delta: string, emit: Emit): void {
    if (!delta) return;
    emit(
      this.#hasSource ? { type: 'text', delta, partId: CITED_TEXT_ID } : { type: 'text', delta },
    );
  }
}

function emitReasoning(delta: string, field: ReasoningField, emit: Emit): void {
  if (delta) emit({ type: 'reasoning', delta, field });
}
