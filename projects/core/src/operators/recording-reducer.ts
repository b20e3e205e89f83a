import type { AgentEvent } from '../agent/agent';
import type { Outcome } from '../errors/outcome';
import type { Message, Part, PartOfType, TextPart } from '../model/message';
import { TurnReducer } from './turn-reducer';
import type { StreamEvent } from './reduce-stream-event';

/** What one event changed, so that an operator need not compare the complete reply after each. */
export interface Changes {
  /** The text passed to `append`. */
  textDelta: string;
  /** The tool calls that were added or updated. */
  readonly callIds: string[];
  /** A text part was added, replaced or closed. */
  hasTextEdit?: boolean;
  /** Any part may have changed. */
  hasMessageEdit?: boolean;
  hasRestart?: boolean;
  /** A followed conversation's history was loaded, so the reply may be that of another turn. */
  hasHistory?: boolean;
  /** Present after the last event. */
  readonly ending?: 'complete' | 'error';
}

/** Records the `Draft` calls that a protocol makes for each event. */
export class RecordingReducer<Event extends AgentEvent, Extra extends object> extends TurnReducer<
  Event,
  Extra
> {
  #changes: Changes = { textDelta: '', callIds: [] };

  recordEvent(event: StreamEvent<Event>): Changes {
    this.#changes = { textDelta: '', callIds: [] };
    this.applyEvent(event);
    return this.#changes;
  }

  override append(
    type: TextPart['type'],
    delta: string,
    messageId?: string,
    partId?: string,
  ): void {
    if (type === 'text') this.#changes.textDelta += delta;
    super.append(type, delta, messageId, partId);
  }

  override closeText(messageId?: string, partId?: string): void {
    this.#changes.hasTextEdit = true;
    super.closeText(messageId, partId);
  }

  override addPart(part: Part, messageId?: string): void {
    this.#recordNewPart(part);
    super.addPart(part, messageId);
  }

  override appendPart(part: Part, messageId?: string): void {
    this.#recordNewPart(part);
    super.appendPart(part, messageId);
  }

  override appendInput(callId: string, delta: string): void {
    this.#changes.callIds.push(callId);
    super.appendInput(callId, delta);
  }

  override updatePart<Type extends Part['type']>(
    type: Type,
    id: string,
    change: (part: PartOfType<Type>) => PartOfType<Type>,
  ): boolean {
    if (type === 'tool') this.#changes.callIds.push(id);
    if (type === 'text') this.#changes.hasTextEdit = true;
    return super.updatePart(type, id, change);
  }

  override addMessage(fields?: Partial<Message>): void {
    this.#changes.hasMessageEdit = true;
    super.addMessage(fields);
  }

  override updateMessage(patch: Partial<Message>, messageId?: string): void {
    if (patch.parts ?? patch.role) this.#changes.hasMessageEdit = true;
    super.updateMessage(patch, messageId);
  }

  override removeMessage(id: string): void {
    this.#changes.hasMessageEdit = true;
    super.removeMessage(id);
  }

  override settle(outcome: Outcome, messageIds?: Iterable<string>): void {
    this.#changes.hasMessageEdit = true;
    super.settle(outcome, messageIds);
  }

  override reset(messages: readonly Message[]): void {
    this.#changes.hasMessageEdit = true;
    this.#changes.hasHistory = !!this.agent.definition.follow;
    super.reset(messages);
  }

  override restart(): void {
    this.#changes.hasMessageEdit = this.#changes.hasRestart = true;
    super.restart();
  }

  #recordNewPart(part: Part): void {
    if (part.type === 'text') this.#changes.hasTextEdit = true;
    if (part.type !== 'tool') return;
    // An id that is in use may belong to two calls, which only their order distinguishes.
    if (this.tool(part.id)) this.#changes.hasMessageEdit = true;
    else this.#changes.callIds.push(part.id);
  }
}
