import { EMPTY, defer, of, tap, type Observable } from 'rxjs';
import {
  defineAgent,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type Http,
  type HttpRequest,
  type Message,
  type NativeData,
  type Part,
  type PlainMessage,
  type RunRequest,
} from 'turnstream';
import { createId } from 'turnstream/internal';
import type { AgUiEvent } from './events';
import { createInitialExtra, type AgUiExtra } from './extra';
import { getOpenInterrupts, parseAnswer, toResume, validateEditedArgs } from './requests';
import { readRun } from './read-stream';
import { reduce } from './reduce';
import { sentMessagesBySnapshot } from './sent-messages';
import { rebaseExtra } from './state-changes';
import { toRequestMessages } from './to-wire';
import type { AgUiContext, AgUiTool, ResumeEntry, RunAgentInput } from './wire';

/** Options of one AG-UI turn. */
export interface AgUiTurnOptions<State = unknown> {
  /** Application context. A turn's entries are appended to the agent's. */
  readonly context?: readonly AgUiContext[];
  /** Sent to the server unchanged. A turn's props override the agent's by key. */
  readonly forwardedProps?: NativeData;
  /** The initial shared state. */
  readonly state?: State;
}

/** Options of {@link agUi}. */
export interface AgUiOptions<State = unknown>
  extends ConnectionOptions, Omit<AgUiTurnOptions<State>, 'context'> {
  /** Application context. A function is called for each run. */
  readonly context?: readonly AgUiContext[] | (() => readonly AgUiContext[]);
  /**
   * The request that resumes a run after a disconnect, for a server that sends event ids. It is
   * sent with `Last-Event-ID`. `'repost'` repeats the POST, so use it only if the server does not
   * start a second run.
   */
  readonly resume?: 'repost' | ((run: RunAgentInput) => HttpRequest);
}

/** One run of an AG-UI agent. */
export interface AgUiInput<State = unknown> extends AgUiTurnOptions<State> {
  readonly messages: readonly (PlainMessage | Message)[];
  /** Default: a new id for each subscription, as for `runId`. */
  readonly threadId?: string | undefined;
  readonly runId?: string;
  readonly parentRunId?: string;
  /** Client-side tools. Their calls are `queued` when the run ends. */
  readonly tools?: readonly AgUiTool[];
  /** The answers to the interrupts that the previous run ended with. */
  readonly resume?: readonly ResumeEntry[];
}

/** A user message specified as parts, such as a file that already has a URL. */
export interface AgUiUserMessage {
  readonly parts: readonly Part[];
}

/** An agent that uses AG-UI over server-sent events. */
export interface AgUiAgent<State = unknown> extends Agent<
  AgUiEvent,
  AgUiExtra<State>,
  AgUiTurnOptions<State>,
  AgUiUserMessage
> {
  /** Starts a run on subscription, and completes after `RUN_FINISHED` or `RUN_ERROR`. */
  turn(input: AgUiInput<State>, options?: CallOptions): Observable<AgUiEvent>;
}

/**
 * Creates an agent for AG-UI 1.0.
 *
 * @typeParam State - The type of the shared state. The server's state is not validated against it.
 * @example
 * const chat = openConversation(agUi({ endpoint: '/agent', state: { todos: [] } }));
 */
export function agUi<State = unknown>(options: AgUiOptions<State>): AgUiAgent<State> {
  const { resume } = options;
  const initialExtra = createInitialExtra((options.state ?? {}) as State);

  /**
   * @param currentState - The reducer's state. A different `input.state` is emitted as a snapshot.
   */
  const startTurn = (http: Http, input: AgUiInput, currentState: unknown): Observable<AgUiEvent> =>
    defer(() => {
      const { state = currentState } = input;
      const body = toBody({ ...input, state }, options);
      return readRun(http, {
        body,
        resume: resume === 'repost' ? { body } : resume?.(body),
        initialEvents: state === currentState ? [] : [{ type: 'STATE_SNAPSHOT', snapshot: state }],
      }).pipe(
        tap((event) => {
          if (event.type === 'MESSAGES_SNAPSHOT') {
            sentMessagesBySnapshot.set(event.messages, body.messages);
          }
        }),
      );
    });

  return defineAgent<
    AgUiEvent,
    AgUiExtra<State>,
    AgUiTurnOptions<State>,
    AgUiUserMessage,
    Pick<AgUiAgent<State>, 'turn'>
  >({
    connection: options,
    history: 'client',
    extra: initialExtra,
    capabilities: { files: true, answers: true },
    run: (request, http) => startTurn(http, toInput(request), request.state.extra.state),
    reduce,
    rebaseExtra,
    load({ id, messages }, _http, live) {
      const interrupts = live ? getOpenInterrupts(messages) : [];
      if (!interrupts.length) return EMPTY;
      const outcome = { type: 'interrupt', interrupts } as const;
      return of<AgUiEvent>({ type: 'RUN_FINISHED', threadId: id ?? '', runId: '', outcome });
    },
    parseAnswer,
    validateInput: validateEditedArgs,
    toParts: ({ parts }) => parts,
    calls: (call) => ({
      turn: (input, callOptions) =>
        call((http) => startTurn(http, input, initialExtra.state), callOptions),
    }),
  });
}

function toInput(request: RunRequest<AgUiExtra, AgUiTurnOptions, AgUiUserMessage>): AgUiInput {
  const { state, messages, options, tools, answers } = request;
  return {
    ...options,
    threadId: state.id ?? undefined,
    messages,
    // Only the first run of a turn applies `options.state`. Later runs use the updated state.
    state: messages.at(-1)?.role === 'user' ? options.state : undefined,
    tools: tools.map(({ name, description, inputSchema: parameters }) => ({
      name,
      description,
      parameters,
    })),
    resume: toResume(state.extra.interrupts, answers, messages),
  };
}

function toBody(input: AgUiInput, { context = [], forwardedProps }: AgUiOptions): RunAgentInput {
  const {
    threadId = createId(),
    runId = createId(),
    parentRunId,
    tools = [],
    state,
    resume,
  } = input;
  return {
    protocolVersion: '1.0',
    threadId,
    runId,
    parentRunId,
    messages: toRequestMessages(input.messages, resume),
    tools,
    context: [...(typeof context === 'function' ? context() : context), ...(input.context ?? [])],
    state,
    forwardedProps: { ...forwardedProps, ...input.forwardedProps },
    resume: resume?.length ? resume : undefined,
  };
}
