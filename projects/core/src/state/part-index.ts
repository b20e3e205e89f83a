import type { Message, Part, PartOfType } from '../model/message';

interface Position {
  readonly messageIndex: number;
  readonly partIndex: number;
}

interface MessageList {
  readonly messages: readonly Message[];
  readonly prependedCount: number;
}

/** A part and its position in the transcript. */
export interface PartLocation<Type extends Part['type']> extends Position {
  readonly part: PartOfType<Type>;
}

/** Finds parts by id. Without it, each new id would cost a search of the whole transcript. */
export class PartIndex {
  /** An upper bound for each id. The part may have been removed, so a search starts there. */
  readonly #lastPositions = new Map<string, Position>();
  readonly #source: MessageList;

  constructor(source: MessageList) {
    this.#source = source;
  }

  add({ id }: Part, index: number, partIndex: number): void {
    if (id === undefined) return;
    const messageIndex = index - this.#source.prependedCount;
    const last = this.#lastPositions.get(id);
    if (!last || (messageIndex - last.messageIndex || partIndex - last.partIndex) > 0) {
      this.#lastPositions.set(id, { messageIndex, partIndex });
    }
  }

  /** The newest part of this type with this id, in the message at `onlyIndex` or in any. */
  find<Type extends Part['type']>(
    type: Type,
    id: string,
    onlyIndex?: number,
  ): PartLocation<Type> | undefined {
    const last = this.#lastPositions.get(id);
    if (!last) return undefined;
    const { messages, prependedCount } = this.#source;
    const lastMessageIndex = last.messageIndex + prependedCount;
    let messageIndex = Math.min(lastMessageIndex, onlyIndex ?? Infinity);
    for (; messageIndex >= (onlyIndex ?? 0); messageIndex--) {
      const { parts } = messages[messageIndex] as Message;
      let partIndex = messageIndex < lastMessageIndex ? parts.length - 1 : last.partIndex;
      for (; partIndex >= 0; partIndex--) {
        const part = parts[partIndex];
        if (part?.id === id && part.type === type) {
          return { messageIndex, partIndex, part: part as PartOfType<Type> };
        }
      }
    }
    return undefined;
  }
}
