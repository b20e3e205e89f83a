import { closeText } from '../model/end-message';
import type { Message, Part, TextPart, ToolPart } from '../model/message';
import type { Editable } from './draft';
import type { PartIndex } from './part-index';

/** A copy of a message, whose parts change in place until a state is published. */
export class PartsEditor {
  readonly message: Message;
  readonly #parts: Part[];
  readonly #partIndex: PartIndex;
  /** A part that is already a copy, which saves a copy for each delta of a burst. */
  #editablePart: Part | undefined;

  constructor(
    original: Message,
    readonly messageIndex: number,
    partIndex: PartIndex,
  ) {
    this.#partIndex = partIndex;
    this.#parts = original.parts.slice();
    this.message = { ...original, parts: this.#parts };
  }

  appendText(type: TextPart['type'], delta: string, id: string | undefined): void {
    const last = this.#parts.at(-1);
    const isLast = id === undefined || (last?.id === id && last.type === type);
    const index = isLast ? this.#parts.length - 1 : this.#findIndex(type, id);
    const part = index < 0 ? undefined : this.#parts[index];
    if (part?.type === type && part.streaming) this.#makeEditable(index, part).text += delta;
    else this.push({ type, text: delta, streaming: true, ...(id !== undefined && { id }) });
  }

  appendInput(index: number, call: ToolPart, delta: string): void {
    this.#makeEditable(index, call).inputText = (call.inputText ?? '') + delta;
  }

  closeTexts(id: string | undefined): void {
    this.#parts.forEach((part, index) => {
      if (id === undefined || part.id === id) this.#parts[index] = closeText(part);
    });
  }

  /** Replaces the part of the same type and id, or adds this one. */
  put(part: Part): void {
    const index = part.id === undefined ? -1 : this.#findIndex(part.type, part.id);
    if (index < 0) this.push(part);
    else this.set(index, part);
  }

  push(part: Part): void {
    const parts = this.#parts;
    // Text without an id cannot be addressed once something follows it.
    const last = parts.at(-1);
    if (last && last.id === undefined) parts[parts.length - 1] = closeText(last);
    this.set(parts.length, part);
  }

  set(index: number, part: Part): void {
    this.#parts[index] = part;
    this.#partIndex.add(part, this.messageIndex, index);
  }

  #findIndex(type: Part['type'], id: string): number {
    return this.#partIndex.find(type, id, this.messageIndex)?.partIndex ?? -1;
  }

  #makeEditable<Kind extends Part>(index: number, part: Kind): Editable<Kind> {
    const editable = part === this.#editablePart ? part : { ...part };
    this.#editablePart = this.#parts[index] = editable;
    return editable;
  }
}
