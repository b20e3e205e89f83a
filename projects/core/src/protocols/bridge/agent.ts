import { catchError, concat, defer, throwError, type Observable } from 'rxjs';
import {
  sseFormat,
  getToolCalls,
  isString,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type Http,
  type Message,
  type PlainMessage,
  type RunRequest,
  type ToolDescription,
} from 'turnstream';
import { createAgent, mapAliasesToNames } from 'turnstream/internal';
import { CallCollector } from './call-collector';
import { CompletionDecoder, createJsonCompletionFormat } from './decode';
import { ContentDecoder } from './decode-content';
import { toFields } from './decode-fields';
import type { OpenAIEvent } from './events';
import type { OpenAIExtra } from './extra';
import { reduce } from './reduce';
import { createRequestBody, type OpenAITurnOptions } from './send';

type History = readonly (PlainMessage | Message)[];
type UserMessage = PlainMessage & { readonly role: 'user' };
type RequestOptions = OpenAITurnOptions & { readonly tools?: readonly ToolDescription[] };

/**
 * Options of {@link openAICompatible}. `endpoint` is the full URL, including `/chat/completions`.
 */
export interface OpenAIOptions extends ConnectionOptions, OpenAITurnOptions {
  /**
   * Whether `send` accepts files. Images are sent as `image_url`, WAV and MP3 as `input_audio`, text
   * files as text, and others as `file`. Default: `false`.
   */
  readonly files?: boolean;
}

/** An agent for OpenAI's chat completions API. Each request contains the complete history. */
export interface OpenAIAgent extends Agent<
  OpenAIEvent,
  OpenAIExtra,
  OpenAITurnOptions,
  UserMessage
> {
  /** Sends one request on subscription, and completes after `done` or `error`. It runs no tools. */
  turn(messages: History, options?: RequestOptions & CallOptions): Observable<OpenAIEvent>;
}

/**
 * Creates an agent for any model with an OpenAI-compatible chat completions API. In a browser, set
 * `endpoint` to your own proxy, which adds the API key.
 *
 * @example
 * openConversation(openAICompatible({ endpoint: '/api/chat' }), { tools: toolbox([search]) });
 */
export function openAICompatible(options: OpenAIOptions): OpenAIAgent {
  const startTurn = (
    http: Http,
    history: History,
    requestOptions: RequestOptions = {},
  ): Observable<OpenAIEvent> =>
    defer(() => {
      const { tools = [] } = requestOptions;
      const messages = history.filter((message) => 'parts' in message);
      const usedIds = new Set(getToolCalls(messages).map(({ id }) => id));
      const body = createRequestBody(history, tools, options, requestOptions);
      const decoder = new CompletionDecoder(
        new ContentDecoder(toFields(body['audio'])['format']),
        new CallCollector(mapAliasesToNames(tools), usedIds),
        findReportingModel(messages),
      );
      const events$ = http.stream<OpenAIEvent>({
        body,
        formats: [sseFormat, createJsonCompletionFormat()],
        decode: (frame, emit) => decoder.decode(frame, emit),
        isLast: ({ type }) => type === 'done' || type === 'error',
        onClose: () => decoder.close(),
      });
      return events$.pipe(
        catchError((error: unknown) =>
          concat(
            decoder.takeWithheldEvents(),
            throwError(() => error),
          ),
        ),
      );
    });

  return createAgent({
    connection: options,
    history: 'client',
    extra: { finishReason: null },
    capabilities: { answers: true, files: options.files === true },
    run: (request: RunRequest<OpenAIExtra, OpenAITurnOptions, UserMessage>, http) =>
      startTurn(http, request.messages, { ...request.options, tools: request.tools }),
    reduce,
    toParts: ({ content }) => [{ type: 'text', text: content }],
    calls: (call): Pick<OpenAIAgent, 'turn'> => ({
      turn: (messages, requestOptions) =>
        call((http) => startTurn(http, messages, requestOptions), requestOptions),
    }),
  });
}

/** Returns the model of the latest reply that ended with `stop`. Some servers mark only calls. */
function findReportingModel(messages: readonly Message[]): string | undefined {
  const reply = messages.findLast(({ finishReason }) => finishReason === 'stop');
  const model = reply?.metadata?.['model'];
  return isString(model) ? model : undefined;
}
