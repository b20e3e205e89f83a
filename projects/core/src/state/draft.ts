import type { ConnectionStatus, ConversationState } from '../model/conversation-state';
import type { Message, Part, PartOfType, TextPart, ToolPart } from '../model/message';
import type { Outcome } from '../errors/outcome';
import type { UserRequest } from '../model/request';

/** The fields of state that a protocol may set directly. */
export type StateFields = Pick<
  ConversationState,
  'id' | 'capabilities' | 'hasOlder' | 'busy' | 'connection' | 'error'
>;

/** `Value` with writable fields or items, at its top level only. */
export type Editable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/**
 * The next state, and the changes that a protocol maps its events to. Published states are never
 * mutated. What you read here is valid until your `reduce` returns.
 *
 * Where `messageId` is left out, the change goes to the reply being written, and starts one if
 * there is none. A change to an unknown message or tool call is dropped.
 */
export interface Draft<Extra extends object = object> {
  /** The transcript, without the `outbox`. */
  readonly messages: readonly Message[];
  /** The user's messages that wait for their turn. They are rendered after the transcript. */
  readonly outbox: readonly Message[];
  /** The assistant message being written. */
  readonly reply: Message | undefined;
  readonly requests: readonly UserRequest[];
  readonly connection: ConnectionStatus;
  /** Immutable, so reading it calls `endEdits`. */
  readonly extra: Extra;

  /** Finds a message by its `id` or `serverId`. */
  message(id: string): Message | undefined;
  /** Finds a message's newest part of this type with this id. */
  part<Type extends Part['type']>(
    type: Type,
    id: string,
    messageId?: string,
  ): PartOfType<Type> | undefined;
  /** Finds the newest tool call with this id, in any message. */
  tool(callId: string): ToolPart | undefined;

  /**
   * Adds a message, by default an empty streaming reply. One with the same id is replaced, or
   * leaves the outbox for the transcript.
   */
  addMessage(message?: Partial<Message>): void;
  /** Puts a message in the outbox. */
  enqueue(message: Message): void;
  updateMessage(patch: Partial<Message>, messageId?: string): void;
  removeMessage(id: string): void;

  /** Extends the streaming part with `partId`, else the last part if it streams, else a new one. */
  append(type: TextPart['type'], delta: string, messageId?: string, partId?: string): void;
  /** Ends the text or reasoning part with `partId`, or all that stream. */
  closeText(messageId?: string, partId?: string): void;
  /** Adds a part and ends the unnamed text before it. One of the same type and `id` is replaced. */
  addPart(part: Part, messageId?: string): void;
  /** The same, but it replaces nothing. For servers that use an id more than once. */
  appendPart(part: Part, messageId?: string): void;
  /** Extends a call's `inputText`. It parses nothing, which keeps long arguments linear. */
  appendInput(callId: string, delta: string): void;
  /** Replaces the newest part of this type with this id, in any message. False if there is none. */
  updatePart<Type extends Part['type']>(
    type: Type,
    id: string,
    change: (part: PartOfType<Type>) => PartOfType<Type>,
  ): boolean;
  /** Changes the newest tool call with this id. */
  updateTool(callId: string, patch: Partial<ToolPart>): void;

  /** Opens a request, or replaces the one with its id. */
  openRequest(request: UserRequest): void;
  closeRequest(id: string): void;

  /**
   * Ends the run, and with it every streaming message, or only those in `messageIds`. A stream that
   * completes without this call counts as interrupted. Open requests and queued tool calls stay open
   * after a `complete` outcome, and make a conversation continue the turn.
   */
  settle(outcome: Outcome, messageIds?: readonly string[]): void;
  /** Replaces the transcript. Equal messages keep their identity, and undelivered ones stay. */
  reset(messages: readonly Message[]): void;
  /** Inserts an older page at the start of the transcript. Its ids must be new and unique. */
  prepend(messages: readonly Message[]): void;
  /** Reverts all that this run has changed, because the server replays it from its start. */
  restart(): void;

  set(fields: Partial<StateFields>): void;
  setExtra(fields: Partial<Extra>): void;

  /**
   * Returns a shallow copy that you may mutate and then set. Given that copy again, it returns it
   * as it is until `endEdits`, so a list that grows is copied once for each published state.
   */
  toEditable<Value extends object>(value: Value): Editable<Value>;
  /** Makes every copy from `toEditable` immutable. Publishing a state calls it. */
  endEdits(): void;
  /** Reads a field of `extra` without `endEdits`. */
  peekExtra<Key extends keyof Extra>(key: Key): Extra[Key];
}
