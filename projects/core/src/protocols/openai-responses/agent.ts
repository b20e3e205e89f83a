import { EMPTY, catchError, defaultIfEmpty, defer, from, mergeMap, type Observable } from 'rxjs';
import {
  isStreamError,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type ConversationState,
  type Http,
  type Message,
  type PlainMessage,
  type RunRequest,
  type ToolDescription,
} from 'turnstream';
import { PendingRuns, createAgent, mapAliasesToNames } from 'turnstream/internal';
import { ResponseDecoder } from './decode';
import type { ResponsesEvent } from './events';
import { getMessageNative } from './native';
import { readBackgroundStream, readStream } from './read-stream';
import { reduce } from './reduce';
import { createPendingApprovalEvents } from './requests';
import { createRequestBody, type ResponsesTurnOptions, type StorageOptions } from './send';

type History = readonly (PlainMessage | Message)[];
type UserMessage = PlainMessage & { readonly role: 'user' };
type RequestOptions = ResponsesTurnOptions & { readonly tools?: readonly ToolDescription[] };

/** Options of {@link openAIResponses}. `endpoint` is the full URL, including `/responses`. */
export interface ResponsesOptions extends ConnectionOptions, ResponsesTurnOptions, StorageOptions {
  /** Whether `send` accepts files, such as images, PDFs and text. Default: `false`. */
  readonly files?: boolean;
}

/** An agent for OpenAI's Responses API. */
export interface ResponsesAgent extends Agent<
  ResponsesEvent,
  object,
  ResponsesTurnOptions,
  UserMessage
> {
  /** Creates one response on subscription, and completes after its last event. It runs no tools. */
  turn(messages: History, options?: RequestOptions & CallOptions): Observable<ResponsesEvent>;
}

/**
 * Creates an agent for OpenAI's Responses API. In a browser, set `endpoint` to your own proxy, which
 * adds the API key.
 *
 * @example
 * openConversation(openAIResponses({ endpoint: '/api/responses', background: true }));
 */
export function openAIResponses(options: ResponsesOptions): ResponsesAgent {
  const { background, usePreviousResponseId } = options;

  const pendingRuns = new PendingRuns();

  /** @param state - Of the conversation, whose `stop` may need the request to learn the id. */
  const startTurn = (
    http: Http,
    history: History,
    requestOptions: RequestOptions = {},
    state?: ConversationState,
  ): Observable<ResponsesEvent> =>
    defer(() => {
      const decoder = new ResponseDecoder(mapAliasesToNames(requestOptions.tools ?? []));
      const sendingHttp =
        background && state ? pendingRuns.track(http, state, () => decoder.responseId) : http;
      const body = createRequestBody(history, options, requestOptions);
      let create$ = readStream(sendingHttp, { body }, decoder);
      if (usePreviousResponseId) {
        create$ = create$.pipe(
          catchError((error: unknown) => {
            if (!isPreviousResponseMissing(error)) throw error;
            const fullOptions = { ...options, usePreviousResponseId: false };
            const { input } = createRequestBody(history, fullOptions, requestOptions);
            const fullBody = { ...body, input, previous_response_id: undefined };
            return readStream(sendingHttp, { body: fullBody }, decoder);
          }),
        );
      }
      return background ? readBackgroundStream(http, decoder, create$) : create$;
    });

  return createAgent({
    connection: options,
    // Also with `previous_response_id`: the client has the transcript, and any reply can be continued.
    history: 'client',
    capabilities: { answers: true, files: options.files === true },
    run: (request: RunRequest<object, ResponsesTurnOptions, UserMessage>, http) =>
      startTurn(
        http,
        request.messages,
        { ...request.options, tools: request.tools },
        request.state,
      ),
    reduce,
    toParts: ({ content }) => [{ type: 'text', text: content }],
    load({ messages }, http, isLive) {
      if (!isLive) return EMPTY;
      const reply = messages.at(-1);
      const isPartial = reply?.status === 'streaming' || reply?.status === 'interrupted';
      const id = background && isPartial && getActiveResponseId(reply);
      const { toolAliases } = getMessageNative(reply);
      return id
        ? defer(() => readBackgroundStream(http, new ResponseDecoder(new Map(toolAliases), id)))
        : from(createPendingApprovalEvents(messages));
    },
    ...(background && {
      stop(state, http) {
        const reply = state.messages.findLast(({ role }) => role === 'assistant');
        return pendingRuns.waitForId(state).pipe(
          defaultIfEmpty(getActiveResponseId(reply)),
          mergeMap((id) =>
            id ? http.json({ method: 'POST', path: [id, 'cancel'], idempotent: true }) : EMPTY,
          ),
        );
      },
    }),
    calls: (call): Pick<ResponsesAgent, 'turn'> => ({
      turn: (messages, requestOptions) =>
        call((http) => startTurn(http, messages, requestOptions), requestOptions),
    }),
  });
}

function getActiveResponseId(reply: Message | undefined): string | undefined {
  const { responseId, hasEnded } = getMessageNative(reply);
  return hasEnded ? undefined : responseId;
}

/** Stored responses expire. The server refuses such a request before it runs anything. */
function isPreviousResponseMissing(error: unknown): boolean {
  return (
    isStreamError(error) && !!error.status && error.serverCode === 'previous_response_not_found'
  );
}
