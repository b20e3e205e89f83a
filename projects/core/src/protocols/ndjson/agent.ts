import type { Observable } from 'rxjs';
import {
  ndjsonFormat,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type Http,
  type Message,
  type PerRequest,
  type PlainMessage,
  type RunRequest,
} from 'turnstream';
import { createAgent, toTextMessages, toWireHistory } from 'turnstream/internal';
import { decodeLine } from './decode';
import type { NdjsonEvent } from './events';
import { reduce } from './reduce';

type UserMessage = PlainMessage & { readonly role: 'user' };
type Config = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** Options of one NDJSON turn. */
export interface NdjsonTurnOptions {
  /** The server tools that the agent may use. An empty list means all. */
  readonly allowedTools?: readonly string[];
}

/** Options of {@link ndjson}. */
export interface NdjsonOptions extends ConnectionOptions, NdjsonTurnOptions {
  /** Each entry is sent as a `Config-<key>` header. Prefer dashes: proxies may drop underscores. */
  readonly config?: PerRequest<Config | undefined>;
  /**
   * `false` treats a clean close as `done`, for servers that omit it. Truncation is then
   * undetected.
   */
  readonly requireDone?: boolean;
}

/** An agent that posts the complete history and receives one JSON event per line. */
export interface NdjsonAgent extends Agent<NdjsonEvent, object, NdjsonTurnOptions, UserMessage> {
  /** Sends the history on subscription, and completes after `done` or `error`. */
  turn(
    messages: readonly (PlainMessage | Message)[],
    options?: NdjsonTurnOptions & CallOptions,
  ): Observable<NdjsonEvent>;
}

/** Creates an agent for NDJSON turns, the original Bump.sh format, which is simple to implement. */
export function ndjson(options: NdjsonOptions): NdjsonAgent {
  const { config, requireDone = true } = options;

  const startTurn = (
    http: Http,
    messages: readonly (PlainMessage | Message)[],
    { allowedTools = options.allowedTools }: NdjsonTurnOptions = {},
  ): Observable<NdjsonEvent> =>
    http.stream<NdjsonEvent>({
      body: { messages: toWireHistory(messages, toTextMessages), allowed_tools: allowedTools },
      privateHeaders: async () =>
        toConfigHeaders(typeof config === 'function' ? await config() : config),
      formats: [ndjsonFormat],
      decode: decodeLine,
      isLast: ({ type }) => type === 'done' || type === 'error',
      onClose: () => (requireDone ? undefined : { type: 'done' }),
    });

  return createAgent({
    connection: options,
    history: 'client',
    run: (request: RunRequest<object, NdjsonTurnOptions, UserMessage>, http) =>
      startTurn(http, request.messages, request.options),
    reduce,
    toParts: ({ content }) => [{ type: 'text', text: content }],
    calls: (call): Pick<NdjsonAgent, 'turn'> => ({
      turn: (messages, turnOptions) =>
        call((http) => startTurn(http, messages, turnOptions), turnOptions),
    }),
  });
}

function toConfigHeaders(config: Config = {}): Record<string, string | undefined> {
  return Object.fromEntries(
    Object.entries(config).map(([key, value]) => [`Config-${key}`, value?.toString()]),
  );
}
