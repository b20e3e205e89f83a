import { StreamError } from '../errors/stream-error';
import type { FilePart, Message, Part } from '../model/message';
import { textOf, toMessage } from '../model/messages';
import type { TurnRecord } from '../model/turn-record';
import { isString } from '../transport/decode';
import { createId } from '../util/create-id';
import { isObject } from '../util/json';
import { compact } from '../util/omit';
import type { MessageHistory } from './conversation';
import type { MessageContent, Submission } from './store/actions';
import type { EngineState } from './store/engine-state';
import { isDelivered } from './store/reduce-turns';
import { selectReply } from './store/selectors';
import { createTurnRecord, findTurnByMessage } from './store/turn-records';

/* What `send`, `edit`, `regenerate` and `retry` submit. */

type TurnOptions = { readonly idempotencyKey?: string };

export function createSend(state: EngineState, input: unknown, options: TurnOptions): Submission {
  const content = { ...parseInput(state, input), metadata: (input as Partial<Message>).metadata };
  return { turn: createTurnRecord(createId(), options), content };
}

/** The new message keeps the attachments and metadata unless `input` has its own. */
export function createEdit(
  state: EngineState,
  message: Message,
  input: unknown,
  options: TurnOptions,
): Submission {
  const send = createSend(state, input, options);
  const content = { ...send.content, metadata: send.content.metadata ?? message.metadata };
  const turn = { ...send.turn, ...selectTarget(state, message, message.id) };
  const submission = { turn, content, editedMessage: message };
  const keepsFiles = typeof input === 'string' || (isTextInput(input) && !input.files);
  const attachments = message.parts.filter(({ type }) => type !== 'text');
  if (!keepsFiles || !attachments.length) return submission;
  const { text } = content.input;
  const { files } = getMessageContent(state, message.id).input;
  const parts: Part[] = text ? [{ type: 'text', text }, ...attachments] : attachments;
  return { ...submission, content: { ...content, input: { text, files }, parts } };
}

export function createRegeneration(
  state: EngineState,
  message: Message,
  options: TurnOptions,
  targetId?: string,
): Submission {
  const content = getMessageContent(state, message.id);
  const record = createTurnRecord(message.id, options);
  const turn = { ...record, ...selectTarget(state, message, targetId) };
  if (message.undelivered) return { turn, content };
  const pendingRewind = selectReply(state, message.id).length ? 'branch' : 'replace';
  return { turn: { ...turn, pendingRewind, checkpoint: { reply: [] } }, content };
}

/** Returns `undefined` for a turn that cannot be retried now. */
export function createRetry(
  state: EngineState,
  failedTurn: TurnRecord,
  resolveOptions: (previous: object) => object,
): Submission | undefined {
  const { messageId, idempotencyKey, options } = failedTurn;
  const fields = state.driver.selectRetryFields(state, failedTurn);
  if (!fields) return undefined;
  // An undelivered message is repeated exactly, because its idempotency key is too.
  const turnOptions = isDelivered(state, messageId) ? resolveOptions(options) : options;
  const turn = createTurnRecord(messageId, { ...turnOptions, idempotencyKey });
  return {
    turn: { ...turn, isRetry: true, ...fields },
    content: getMessageContent(state, messageId),
    retriedMessageId: messageId,
  };
}

/** What was given to `send`, or what the transcript has of a message from an earlier page. */
export function getMessageContent(
  { contents, draft }: EngineState,
  messageId: string,
): MessageContent {
  const message = draft.message(messageId);
  return (
    contents.get(messageId) ?? {
      input: { text: textOf(message ?? []), files: [] },
      parts: message?.parts,
    }
  );
}

export function toFilePart(file: Blob): FilePart {
  const mediaType = file.type || 'application/octet-stream';
  return compact({ type: 'file', mediaType, name: (file as Partial<File>).name, size: file.size });
}

/** @param source - The option or method that gave the history, for the error message. */
export function toMessages(history: MessageHistory, source: string): Message[] {
  const isMessage = (value: unknown): boolean => {
    const { role, parts, content } = (value ?? {}) as Record<string, unknown>;
    return isString(role) && (Array.isArray(parts) || isString(content));
  };
  const index = Array.isArray(history) ? history.findIndex((item) => !isMessage(item)) : 0;
  if (index < 0) {
    return history.map(toMessage).map(
      (message: Partial<Message>) =>
        (message.id && message.status
          ? message
          : {
              ...message,
              id: message.id ?? createId(),
              status: message.status ?? 'complete',
            }) as Message,
    );
  }
  throw new StreamError(
    'invalid_request',
    `${source}: expected an array of { role, content } or { role, parts }, but item ${index} is neither.`,
  );
}

/** The server has never seen an undelivered message, but still has the one that it was to replace. */
function selectTarget(
  state: EngineState,
  userMessage: Message,
  targetId?: string,
): Partial<TurnRecord> {
  return compact({
    targetMessageId: userMessage.undelivered
      ? findTurnByMessage(state, userMessage.id)?.targetMessageId
      : targetId && (state.draft.message(targetId)?.serverId ?? targetId),
  });
}

function parseInput({ definition }: EngineState, input: unknown): MessageContent {
  const value: unknown = typeof input === 'string' ? { text: input } : input;
  if (isTextInput(value)) {
    const text = value.text ?? '';
    const files = [...(value.files ?? [])];
    const textParts: Part[] = text || !files.length ? [{ type: 'text', text }] : [];
    return { input: { text, files }, parts: [...textParts, ...files.map(toFilePart)] };
  }
  if (!definition.toParts || typeof value !== 'object' || !value) {
    throw new StreamError(
      'invalid_request',
      `send(): input must be a string or { text, files }, not ${typeof value}.`,
    );
  }
  const parts = definition.toParts(value);
  const text = textOf({ parts: parts ?? [] });
  return { input: { text, files: [], native: value }, parts };
}

function isTextInput(value: unknown): value is { text?: string; files?: Iterable<Blob> } {
  return isObject(value) && ('text' in value || 'files' in value);
}
