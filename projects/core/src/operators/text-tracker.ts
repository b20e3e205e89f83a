import { map, pipe, type OperatorFunction } from 'rxjs';
import type { Message, Part } from '../model/message';
import { flattenBatches } from '../transport/read-frames';
import type { TurnView } from './observe-turn';
import type { Changes } from './recording-reducer';

/** New text. It follows the earlier updates, unless it replaces them. */
export interface TextUpdate {
  readonly text: string;
  readonly isReplacement: boolean;
}

type GetText = (messages: readonly Message[]) => string;

/**
 * Emits the text that `getText` gains, and nothing for a replay. Call it once per subscription.
 *
 * @param getText - Its result must end with the last text part that is not empty.
 */
export function trackText(turn: TurnView, getText: GetText): OperatorFunction<Changes, TextUpdate> {
  const tracker = new TextTracker(turn, getText);
  return pipe(
    map((changes) => tracker.getUpdates(changes)),
    flattenBatches(),
  );
}

class TextTracker {
  #emittedText = '';
  /** The length of the reply's text. During a replay it is less than that of `emittedText`. */
  #length = 0;
  /** The part in which the text ends. */
  #lastPart: { messageId: string; index: number; length: number } | undefined;
  readonly #turn: TurnView;
  readonly #getText: GetText;

  constructor(turn: TurnView, getText: GetText) {
    this.#turn = turn;
    this.#getText = getText;
  }

  getUpdates({ textDelta, hasTextEdit, hasMessageEdit, ending }: Changes): TextUpdate[] {
    // Reading a string that was built by concatenation copies it, so a delta is used as it is.
    if (textDelta && this.#extendLastPart(textDelta)) return this.#appendText(textDelta);
    if (!textDelta && !hasTextEdit && !hasMessageEdit) return [];
    const text = this.#readText();
    if (ending === 'complete' && text.length < this.#emittedText.length) {
      return this.#replaceText(text);
    }
    this.#length = 0;
    return this.#appendText(text);
  }

  #extendLastPart(delta: string): boolean {
    const lastPart = this.#lastPart;
    if (!lastPart) return false;
    const part = this.#turn.message(lastPart.messageId)?.parts[lastPart.index];
    lastPart.length += delta.length;
    return part?.type === 'text' && part.text.length === lastPart.length;
  }

  #readText(): string {
    const messages = omitPendingText(this.#turn.getReplyMessages());
    this.#lastPart = undefined;
    for (const { id: messageId, parts } of messages) {
      parts.forEach((part, index) => {
        if (part.type !== 'text' || !part.text) return;
        this.#lastPart = { messageId, index, length: part.text.length };
      });
    }
    return this.#getText(messages);
  }

  #appendText(delta: string): TextUpdate[] {
    const emittedText = this.#emittedText;
    const start = this.#length;
    this.#length += delta.length;
    const replayedText = start < emittedText.length ? emittedText.slice(start, this.#length) : '';
    if (!delta.startsWith(replayedText)) {
      return this.#replaceText(emittedText.slice(0, start) + delta);
    }
    const text = delta.slice(replayedText.length);
    this.#emittedText += text;
    return text ? [{ text, isReplacement: false }] : [];
  }

  #replaceText(text: string): TextUpdate[] {
    this.#emittedText = text;
    this.#length = text.length;
    return [{ text, isReplacement: true }];
  }
}

/** Text parts with ids can stream concurrently, so each is withheld until the earlier ones end. */
function omitPendingText(messages: readonly Message[]): readonly Message[] {
  const messageIndex = messages.findIndex(({ parts }) => parts.some(isOpenBlock));
  const message = messages[messageIndex];
  if (!message) return messages;
  const parts = message.parts.slice(0, message.parts.findIndex(isOpenBlock) + 1);
  return [...messages.slice(0, messageIndex), { ...message, parts }];
}

function isOpenBlock(part: Part): boolean {
  return part.type === 'text' && !!part.streaming && part.id !== undefined;
}
