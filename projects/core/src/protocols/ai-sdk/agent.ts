import { EMPTY, defer, type Observable } from 'rxjs';
import {
  orElse,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type Http,
  type Message,
  type Part,
  type PlainMessage,
  type ToolDescription,
} from 'turnstream';
import { createAgent, createId } from 'turnstream/internal';
import { createPendingApprovalChunks } from './requests';
import type { AiSdkEvent } from './events';
import type { AiSdkExtra } from './extra';
import { readStream } from './read-stream';
import { reduce } from './reduce';
import { readResumableStream } from './resume';
import { toRequestMessages } from './history';
import type { AiSdkBody } from './wire';

/** Options of one AI SDK turn. */
export interface AiSdkTurnOptions {
  /** Custom body fields, sent with `id` and `messages`. A turn's fields override the agent's. */
  readonly body?: Readonly<Record<string, unknown>>;
}

/** Options of {@link aiSdk}. */
export interface AiSdkOptions extends ConnectionOptions, AiSdkTurnOptions {
  /**
   * Returns a replacement request body, such as only the last message. It is called for each run.
   *
   * @param tools - The client-side tools. The protocol has no field for them, but your route may.
   */
  readonly prepareBody?: (body: AiSdkBody, tools: readonly ToolDescription[]) => unknown;
  /**
   * Whether the server replays an active run at `GET <endpoint>/<id>/stream`. That route is
   * requested after a disconnect and when a conversation opens.
   */
  readonly resume?: boolean;
  /** `false` if that route sends only the remaining chunks. Default: `true`. */
  readonly resumeStreamIsReplay?: boolean;
  /** `stop()` also posts to `<endpoint>/<id>/stop`, since a resumable run outlives its request. */
  readonly stopOnServer?: boolean;
}

/** One request to an AI SDK route. */
export interface AiSdkInput extends AiSdkTurnOptions {
  /** The chat id. Default: a new id for each subscription. */
  readonly id?: string | null;
  readonly messages: readonly (PlainMessage | Message)[];
  /** Asks the server to replace its reply to the last message. */
  readonly regenerate?: boolean;
  /** The id of the message that is regenerated or edited, by which a server truncates its history. */
  readonly messageId?: string | undefined;
}

/** A user message specified as parts, such as a file that already has a URL. */
export interface AiSdkUserMessage {
  readonly parts: readonly Part[];
  readonly metadata?: Message['metadata'];
}

/** An agent for a route that responds with the AI SDK's UI message stream. */
export interface AiSdkAgent extends Agent<
  AiSdkEvent,
  AiSdkExtra,
  AiSdkTurnOptions,
  AiSdkUserMessage
> {
  /** Posts the history on subscription, and completes after `done`, `error` or `abort`. */
  turn(input: AiSdkInput, options?: CallOptions): Observable<AiSdkEvent>;
}

/**
 * Creates an agent for the UI message stream of the Vercel AI SDK, versions 6 and 7.
 *
 * @example
 * const chat = openConversation(aiSdk({ endpoint: '/api/chat' }));
 */
export function aiSdk(options: AiSdkOptions): AiSdkAgent {
  const { prepareBody, resume, resumeStreamIsReplay: isReplay = true, stopOnServer } = options;

  const startTurn = (
    http: Http,
    input: AiSdkInput,
    tools: readonly ToolDescription[] = [],
  ): Observable<AiSdkEvent> =>
    defer(() => {
      const body = toBody(input, options);
      const response$ = readStream(http, { body: prepareBody?.(body, tools) ?? body });
      return resume ? readResumableStream(http, body.id, { isReplay, response$ }) : response$;
    });

  return createAgent<
    AiSdkEvent,
    AiSdkExtra,
    AiSdkTurnOptions,
    AiSdkUserMessage,
    Pick<AiSdkAgent, 'turn'>
  >({
    connection: options,
    history: 'client',
    extra: { finishReason: null },
    capabilities: { files: true, answers: true },
    run: (
      { state: { id }, messages, regenerate, targetMessageId, tools, options: { body } },
      http,
    ) => startTurn(http, { id, messages, regenerate, messageId: targetMessageId, body }, tools),
    reduce,
    toParts: ({ parts }) => parts,
    load({ id, messages }, http, isLive) {
      if (!isLive) return EMPTY;
      const partialReply = messages.findLast(
        ({ status }) => status === 'streaming' || status === 'interrupted',
      );
      const activeRun$ = resume
        ? readResumableStream(http, id ?? '', { isReplay, partialReply })
        : EMPTY;
      // An active run implies that the history's pending approvals have been answered.
      return activeRun$.pipe(orElse(createPendingApprovalChunks(messages)));
    },
    stop: stopOnServer
      ? ({ id }, http) => http.request({ path: [id ?? '', 'stop'], body: {} }, () => EMPTY)
      : undefined,
    calls: (call) => ({
      turn: (input, callOptions) => call((http) => startTurn(http, input), callOptions),
    }),
  });
}

function toBody(input: AiSdkInput, defaults: AiSdkTurnOptions): AiSdkBody {
  const messages = toRequestMessages(input.messages);
  const lastMessage = messages.at(-1);
  return {
    ...defaults.body,
    ...input.body,
    id: input.id ?? createId(),
    messages,
    trigger: input.regenerate ? 'regenerate-message' : 'submit-message',
    // A request that ends with a reply continues it.
    messageId: lastMessage?.role === 'assistant' ? lastMessage.id : input.messageId,
  };
}
