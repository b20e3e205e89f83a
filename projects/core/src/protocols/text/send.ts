import { toStreamError, type HttpRequest, type Message, type PlainMessage } from 'turnstream';
import { toTextMessages, toWireHistory } from 'turnstream/internal';

/** Options that are set on the agent and that a turn can override. */
export interface TextTurnOptions {
  /** Custom body fields, sent with `messages`. A turn's fields override the agent's. */
  readonly body?: Readonly<Record<string, unknown>>;
}

/** What `prepareRequest` builds a request from. */
export interface TextInput {
  /** The conversation's id, or the `id` option of `turn`. */
  readonly id: string | undefined;
  /** The user's latest message. */
  readonly text: string;
  /** The history, which ends with that message. With `history: 'server'`, only that message. */
  readonly messages: readonly Pick<PlainMessage, 'role' | 'content'>[];
  /** The `body` options of the agent and the turn, merged. */
  readonly body: Readonly<Record<string, unknown>>;
}

export interface RequestOptions extends TextTurnOptions {
  /** Returns each turn's request. Default: a POST of `{ ...body, messages }`. */
  readonly prepareRequest?: (
    input: TextInput,
  ) => Pick<HttpRequest, 'method' | 'path' | 'query' | 'body'>;
}

export function createRequest(
  history: readonly (Message | PlainMessage)[],
  { prepareRequest, body: defaultFields }: RequestOptions,
  { id, body: turnFields }: TextTurnOptions & { readonly id?: string },
): HttpRequest {
  const messages = toWireHistory(history, toTextMessages);
  const body = { ...defaultFields, ...turnFields };
  if (!prepareRequest) return { body: { ...body, messages } };
  const text = messages.findLast(({ role }) => role === 'user')?.content ?? '';
  try {
    return { ...prepareRequest({ id, text, messages, body }), isWrite: true };
  } catch (cause) {
    throw toStreamError(cause, 'invalid_request');
  }
}
