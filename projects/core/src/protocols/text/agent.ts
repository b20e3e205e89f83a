import { defer, type Observable } from 'rxjs';
import {
  StreamError,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type Http,
  type Message,
  type PlainMessage,
  type RunRequest,
} from 'turnstream';
import { createAgent } from 'turnstream/internal';
import { createReader, type DecodeOptions } from './decode';
import type { TextEvent } from './events';
import { reduce } from './reduce';
import { createRequest, type RequestOptions, type TextTurnOptions } from './send';

type History = readonly (PlainMessage | Message)[];
type UserMessage = PlainMessage & { readonly role: 'user' };
type TurnOptions = TextTurnOptions & { readonly id?: string };

/** Options of {@link textStream}. `Json` is the type of the events that `selectText` receives. */
export interface TextOptions<Json = unknown>
  extends ConnectionOptions, RequestOptions, DecodeOptions<Json> {
  /** `server` if the backend keeps the history, which disables `edit` and `regenerate`. */
  readonly history?: 'client' | 'server';
}

/** An agent for a backend that streams only text. */
export interface TextAgent extends Agent<TextEvent, object, TextTurnOptions, UserMessage> {
  /** Sends one request on subscription, and completes after `done` or `error`. */
  turn(messages: History, options?: TurnOptions & CallOptions): Observable<TextEvent>;
}

/**
 * Creates an agent for a raw text body, server-sent events of bare tokens, or JSON events.
 *
 * @example
 * textStream({ endpoint: '/chat', prepareRequest: ({ text }) => ({ body: { message: text } }) });
 */
export function textStream<Json = unknown>(options: TextOptions<Json>): TextAgent {
  if (options.format === 'raw' && (options.selectText || typeof options.endMarker === 'object')) {
    throw new StreamError(
      'invalid_request',
      'textStream(): format "raw" has no events, so it excludes selectText and endMarker.event.',
    );
  }
  const startTurn = (
    http: Http,
    history: History,
    turnOptions: TurnOptions = {},
  ): Observable<TextEvent> =>
    defer(() =>
      http.stream({ ...createRequest(history, options, turnOptions), ...createReader(options) }),
    );

  return createAgent({
    connection: options,
    history: options.history ?? 'client',
    run(request: RunRequest<object, TextTurnOptions, UserMessage>, http) {
      const { state, messages, input } = request;
      // A server history is sent only the `input`, which is therefore what middleware changes.
      const history: History =
        options.history === 'server' ? [{ role: 'user', content: input.text }] : messages;
      return startTurn(http, history, { ...request.options, id: state.id ?? undefined });
    },
    reduce,
    toParts: ({ content }) => [{ type: 'text', text: content }],
    calls: (call): Pick<TextAgent, 'turn'> => ({
      turn: (messages, turnOptions) =>
        call((http) => startTurn(http, messages, turnOptions), turnOptions),
    }),
  });
}
