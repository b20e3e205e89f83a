import { toErrorData } from '../errors/stream-error';
import type { ConnectionStatus, ConversationState } from '../model/conversation-state';
import { endMessage } from '../model/end-message';
import type { Message, Part, PartOfType, TextPart, ToolPart } from '../model/message';
import { isOpen, isWaiting } from '../model/messages';
import type { Outcome } from '../errors/outcome';
import type { UserRequest } from '../model/request';
import type { TurnRecord } from '../model/turn-record';
import { createId } from '../util/create-id';
import type { Draft, Editable, StateFields } from './draft';
import type { PartsEditor } from './parts-editor';
import { Transcript, inheritCreatedAt } from './transcript';

/** Implements `Draft`: applies the shared changes, and creates immutable states on demand. */
export class Reducer<Extra extends object> implements Draft<Extra> {
  requests: readonly UserRequest[];
  /** How the current run ended, once it has. */
  outcome: Outcome | undefined;
  turnRecords: readonly TurnRecord[];
  /** The records that are queued or running, which keep the state busy. */
  pendingTurns: readonly TurnRecord[] = [];
  /** Whether another tab has pending turns, which keep the state busy too. */
  hasRemoteTurns = false;
  #state: ConversationState<Extra>;
  #fields: StateFields;
  #extra: Extra;
  /** The copies that nothing outside this reducer has seen. */
  #editables: WeakSet<object> | undefined;
  readonly #getTime: (() => number) | undefined;
  #replyId: string | undefined;
  /** Messages that `settle` has yet to end. */
  readonly #unsettledIds = new Set<string>();
  /** What `restart` returns to. */
  runStart: Pick<ConversationState<Extra>, 'messages' | 'extra'>;

  /** @param getTime - Gives new messages their `createdAt`. */
  constructor(
    state: ConversationState<Extra>,
    readonly transcript = new Transcript(state.messages),
    getTime?: () => number,
  ) {
    this.turnRecords = state.turnRecords;
    this.#state = this.#fields = state;
    this.#getTime = getTime;
    this.requests = state.requests;
    this.#extra = state.extra;
    this.runStart = { messages: this.messages.slice(), extra: state.extra };
    this.trackAll();
  }

  get messages(): readonly Message[] {
    return this.transcript.messages;
  }

  get outbox(): readonly Message[] {
    return this.transcript.outbox;
  }

  get reply(): Message | undefined {
    return this.#replyId === undefined ? undefined : this.message(this.#replyId);
  }

  get connection(): ConnectionStatus {
    return this.#fields.connection;
  }

  get extra(): Extra {
    this.endEdits();
    return this.#extra;
  }

  /** The current state: the same object until something changes. */
  snapshot(): ConversationState<Extra> {
    const { requests, extra, turnRecords } = this;
    const { id, capabilities, hasOlder, connection, error } = this.#fields;
    const messages = this.transcript.publish();
    const busy =
      this.pendingTurns.length > 0 ||
      this.hasRemoteTurns ||
      this.#fields.busy ||
      requests.length > 0;
    const state = {
      id,
      capabilities,
      messages,
      hasOlder,
      requests,
      busy,
      turnRecords,
      connection,
      error,
      extra,
    };
    let key: keyof typeof state;
    for (key in state) if (state[key] !== this.#state[key]) return (this.#state = state);
    return this.#state;
  }

  /** Marks where a run starts, which is where `restart` returns to. */
  beginRun(messages: readonly Message[] = this.messages.slice(), extra: Extra = this.extra): void {
    // Publishing ends in-place edits, which would otherwise reach the remembered messages.
    this.snapshot();
    this.runStart = { messages, extra };
    this.outcome = undefined;
  }

  /** The assistant's messages after this one, or after the last one from the user. */
  replyTo(messageId?: string): Message[] {
    const userMessage =
      (messageId !== undefined && this.message(messageId)) ||
      this.messages.findLast(({ role }) => role === 'user');
    const following = userMessage
      ? this.transcript.getMessagesAfter(userMessage.id)
      : this.messages;
    return following.filter(({ role }) => role === 'assistant');
  }

  message(id: string): Message | undefined {
    return this.transcript.get(id);
  }

  part<Type extends Part['type']>(
    type: Type,
    id: string,
    messageId = this.#replyId,
  ): PartOfType<Type> | undefined {
    return messageId === undefined
      ? undefined
      : this.transcript.locatePart(type, id, messageId)?.part;
  }

  tool(callId: string): ToolPart | undefined {
    return this.transcript.locatePart('tool', callId)?.part;
  }

  addMessage(fields?: Partial<Message>): void {
    const givenId = fields?.id ?? createId();
    const existing = this.message(givenId);
    // A server may give a regenerated reply the id of the reply that is kept as a branch.
    const ids =
      this.transcript.reservedIds.has(givenId) && existing?.id !== givenId
        ? { id: existing?.id ?? createId(), serverId: givenId }
        : { id: givenId };
    const { id } = ids;
    const message = inheritCreatedAt(
      { role: 'assistant', parts: [], status: 'streaming', ...fields, ...ids },
      existing ?? { createdAt: this.#getTime?.() },
    );
    const previous = message.status === 'streaming' ? this.reply : undefined;
    if (previous && previous.id !== id && !previous.parts.some(isOpen)) {
      this.updateMessage({ status: 'complete' }, previous.id);
    }
    this.transcript.put(message);
    this.#track(message);
  }

  enqueue(message: Message): void {
    this.transcript.enqueue([inheritCreatedAt(message, this.message(message.id) ?? {})]);
  }

  updateMessage(patch: Partial<Message>, messageId = this.#startReply()): void {
    const message = this.message(messageId);
    if (!message) return;
    const updated = { ...message, ...patch };
    this.transcript.update(updated);
    if (patch.status) this.#track(updated);
  }

  removeMessage(id: string): void {
    this.transcript.remove(id);
    this.#untrack(id);
  }

  append(type: TextPart['type'], delta: string, messageId?: string, partId?: string): void {
    this.#edit(messageId)?.appendText(type, delta, partId);
  }

  closeText(messageId = this.#replyId, partId?: string): void {
    if (messageId !== undefined) this.transcript.edit(messageId)?.closeTexts(partId);
  }

  addPart(part: Part, messageId?: string): void {
    this.#edit(messageId)?.put(part);
  }

  appendPart(part: Part, messageId?: string): void {
    this.#edit(messageId)?.push(part);
  }

  appendInput(callId: string, delta: string): void {
    const location = this.transcript.locatePart('tool', callId);
    if (location) {
      this.transcript
        .editAt(location.messageIndex)
        .appendInput(location.partIndex, location.part, delta);
    }
  }

  updatePart<Type extends Part['type']>(
    type: Type,
    id: string,
    change: (part: PartOfType<Type>) => PartOfType<Type>,
  ): boolean {
    const location = this.transcript.locatePart(type, id);
    if (!location) return false;
    const part = change(location.part);
    const editor = this.transcript.editAt(location.messageIndex);
    editor.set(location.partIndex, part);
    if (isOpen(part)) this.#unsettledIds.add(editor.message.id);
    return true;
  }

  updateTool(callId: string, patch: Partial<ToolPart>): void {
    this.updatePart('tool', callId, (call) => ({ ...call, ...patch }));
  }

  openRequest(request: UserRequest): void {
    const index = this.requests.findIndex(({ id }) => id === request.id);
    this.requests = index < 0 ? [...this.requests, request] : this.requests.with(index, request);
  }

  closeRequest(id: string): void {
    const otherRequests = this.requests.filter((request) => request.id !== id);
    if (otherRequests.length < this.requests.length) this.requests = otherRequests;
  }

  settle(outcome: Outcome, messageIds: Iterable<string> = [...this.#unsettledIds]): void {
    const { status, error } = outcome;
    // An answer in flight may have started its tool.
    for (const request of status === 'complete' ? [] : this.requests) {
      if (request.answering && request.kind === 'approval') {
        this.updateTool(request.toolCallId ?? '', { status: 'running' });
      }
    }
    for (const id of messageIds) {
      const message = this.message(id);
      if (!message) continue;
      const ended = endMessage(message, status);
      this.transcript.update(ended);
      this.#track(ended);
    }
    if (status !== 'complete' && this.requests.length) this.requests = [];
    const failure = error && status !== 'stopped' ? toErrorData(error) : this.#fields.error;
    this.set({ busy: false, error: failure });
    this.outcome = outcome;
  }

  reset(messages: readonly Message[]): void {
    this.transcript.reconcile(messages);
    this.trackAll();
  }

  prepend(messages: readonly Message[]): void {
    const replyId = this.#replyId;
    this.transcript.prepend(messages);
    for (const message of messages) this.#track(message);
    this.#replyId = replyId ?? this.#replyId;
  }

  restart(): void {
    // A user message keeps its delivery status.
    const getCurrent = (message: Message): Message =>
      message.role === 'user' ? (this.message(message.id) ?? message) : message;
    const keptMessages = this.runStart.messages.map(getCurrent);
    const unsent = this.messages.filter(
      (message) => message.undelivered && !keptMessages.includes(message),
    );
    this.transcript.replace([...keptMessages, ...unsent]);
    this.#extra = this.runStart.extra;
    this.outcome = undefined;
    if (this.requests.length) this.requests = [];
    this.trackAll();
  }

  set(fields: Partial<StateFields>): void {
    this.#fields = { ...this.#fields, ...fields };
  }

  setExtra(fields: Partial<Extra>): void {
    this.#extra = { ...this.#extra, ...fields };
  }

  toEditable<Value extends object>(value: Value): Editable<Value> {
    if (this.#editables?.has(value)) return value;
    const copy = Array.isArray(value) ? (value.slice() as Value) : { ...value };
    (this.#editables ??= new WeakSet()).add(copy);
    return copy;
  }

  endEdits(): void {
    this.#editables = undefined;
  }

  peekExtra<Key extends keyof Extra>(key: Key): Extra[Key] {
    return this.#extra[key];
  }

  #startReply(): string {
    if (this.#replyId !== undefined) return this.#replyId;
    const id = createId();
    this.addMessage({ id });
    return id;
  }

  /** A message that grows is streaming, whatever it was before. */
  #edit(messageId = this.#startReply()): PartsEditor | undefined {
    const editor = this.transcript.edit(messageId);
    if (editor?.message.role !== 'assistant' || editor.message.status === 'streaming') {
      return editor;
    }
    this.updateMessage({ status: 'streaming' }, messageId);
    return this.transcript.edit(messageId);
  }

  #track({ id, status, parts }: Message): void {
    if (status === 'streaming') {
      this.#unsettledIds.add(id);
      this.#replyId = id;
      if (!this.#fields.busy) this.set({ busy: true });
    } else {
      this.#untrack(id);
      if (parts.some(isWaiting)) this.#unsettledIds.add(id);
    }
  }

  #untrack(id: string): void {
    this.#unsettledIds.delete(id);
    if (this.#replyId === id) this.#replyId = undefined;
  }

  /** Call it after changing the `transcript` directly. */
  trackAll(): void {
    this.#unsettledIds.clear();
    this.#replyId = undefined;
    for (const message of this.messages) this.#track(message);
  }
}
