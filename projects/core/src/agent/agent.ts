import type { Observable } from 'rxjs';
import type { Capabilities, ConversationState } from '../model/conversation-state';
import type { ConversationSummary, ConversationSummaryPage } from '../model/conversation-summary';
import type { FilePart, Message, Part } from '../model/message';
import type { Outcome } from '../errors/outcome';
import type { Answer, AnsweredRequest, ApprovalRequest, UserRequest } from '../model/request';
import type { Draft } from '../state/draft';
import type { ToolDescription } from '../model/tool-description';
import type { CallOptions, ConnectionOptions } from '../transport/connection-options';
import type { Http } from '../transport/http';

/** The base type of every protocol's events. */
export interface AgentEvent {
  readonly type: string;
}

/** A conversation's own event: middleware has discarded the output of the current request. */
export interface AttemptReplacedEvent {
  readonly type: 'attempt-replaced';
  /** The transcript to which the following events apply. */
  readonly messages: readonly Message[];
  readonly extra: object;
}

/** The input passed to `send`. */
export interface UserInput<Native = never> {
  readonly text: string;
  readonly files: readonly Blob[];
  /** The protocol's native message, if one was passed. */
  readonly native?: Native;
}

/** The data that a protocol needs for one request of a turn. */
export interface RunRequest<Extra extends object = object, Options = object, Native = never> {
  readonly state: ConversationState<Extra>;
  /** The history to send. It ends with the user's message or this turn's tool results. */
  readonly messages: readonly Message[];
  readonly input: UserInput<Native>;
  /** The id of the user's message. */
  readonly messageId: string;
  /** Identical for every attempt to send this message. */
  readonly idempotencyKey: string;
  readonly options: Partial<Options>;
  /** The client-side tools to declare to the agent. */
  readonly tools: readonly ToolDescription[];
  /** The answers to the requests that the previous run ended with. */
  readonly answers: readonly AnsweredRequest[];
  /** True for the first request of a turn that replaces an earlier reply. */
  readonly regenerate: boolean;
  /**
   * The server may have an earlier attempt of this turn. If `messages` ends with a reply and there
   * are no `answers`, another tab may have answered: emit the server's state, and send nothing.
   */
  readonly isRetry?: boolean | undefined;
  /** The server's id of the message that was passed to `edit` or `regenerate`, if any. */
  readonly targetMessageId?: string | undefined;
}

/** For servers with one event stream per conversation, independent of any send. */
export interface Following<Event, Extra extends object> {
  /**
   * Emits while the conversation exists, and reports the connection status through `reduce`.
   *
   * @param fromStart - Load the history, even if `state` has a cursor to resume from.
   */
  events(state: ConversationState<Extra>, http: Http, fromStart: boolean): Observable<Event>;
  /** The event for a nonexistent conversation. It avoids a request for a client-generated id. */
  readonly absent?: Event;
  /**
   * Returns the outcome of the turn for `messageId` (default: the latest turn), if it has ended.
   */
  outcomeOf(draft: Draft<Extra>, messageId?: string): Outcome | undefined;
  /** Returns the agent's messages in the turn for `messageId`. */
  replyOf(draft: Draft<Extra>, messageId?: string): readonly Message[];
}

/** A protocol. The members that it implements determine a conversation's capabilities. */
export interface AgentDefinition<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> {
  /** The history's owner: `client` sends all of it in each request, `server` only new input. */
  readonly history: 'client' | 'server';
  /** The initial value of `state.extra`. Default: `{}`. */
  readonly extra?: Extra;
  /** With a server history, set `rewrite` only if `run` can fork it at `targetMessageId`. */
  readonly capabilities?: Partial<Capabilities>;
  /** The server assigns conversation ids, so `state.id` is `null` until `reduce` sets it. */
  readonly serverNamesConversations?: boolean;
  /** Reusing an idempotency key replays the reply, so `retry()` can recover a truncated one. */
  readonly replaysByKey?: boolean;
  /**
   * With a server history: the fields of `extra` that `load` and `run` need, but cannot get from the
   * server. A storage restores them before the first load. `undefined` leaves the stored ones.
   */
  selectStoredExtra?(state: ConversationState<Extra>): Partial<Extra> | undefined;
  /**
   * With a server history: whether `load` may not return this delivered message, so that a storage
   * keeps it. Default: each unfinished reply, or every message if there is no `load`.
   */
  isLocalMessage?(message: Message, extra: Extra): boolean;

  /** Sends one request of a turn. With `follow`, it completes once the server has the message. */
  run(request: RunRequest<Extra, Options, Native>, http: Http): Observable<Event>;
  /** Applies an event to `draft`. */
  reduce(event: Event, draft: Draft<Extra>): void;

  /** Returns `extra` for another branch's `path`, where replies change it. It must be pure. */
  rebaseExtra?(extra: Extra, previousPath: readonly Message[], path: readonly Message[]): Extra;
  /** Converts a native message to parts, or returns `undefined` if it is not rendered. */
  toParts?(message: Native): readonly Part[] | undefined;
  /**
   * Emits the server's state when a conversation opens or refreshes, then completes.
   *
   * @param live - Whether to resume a reply in progress. `false` during server-side rendering.
   */
  load?(state: ConversationState<Extra>, http: Http, live: boolean): Observable<Event>;
  /** Emits the page before the oldest message. A `conflict` makes the conversation refresh. */
  loadOlder?(state: ConversationState<Extra>, http: Http): Observable<Event>;
  /** Emits the bytes of an attachment that has no `url`. */
  loadFile?(file: FilePart, state: ConversationState<Extra>, http: Http): Observable<Blob>;
  /** Emits one page of the server's conversations. `cursor` is the previous page's `nextCursor`. */
  list?(cursor: string | undefined, http: Http): Observable<ConversationSummaryPage>;
  /** Sets a listed conversation's title on the server. An empty `title` restores the default. */
  renameConversation?(id: string, title: string, http: Http): Observable<ConversationSummary>;
  /** Completes once the server no longer has a listed conversation, also if it was already deleted. */
  deleteConversation?(id: string, http: Http): Observable<unknown>;
  readonly follow?: Following<Event, Extra>;
  /** Stops the work on the server. */
  stop?(state: ConversationState<Extra>, http: Http): Observable<unknown>;
  /** Converts an answer in the protocol's own terms, such as its name for an edited `input`. */
  parseAnswer?(request: UserRequest, answer: Answer): Answer;
  /** Fails if `input` is not valid as the edited arguments of an `editable` approval. */
  validateInput?(request: ApprovalRequest, input: unknown): Observable<unknown>;
  /** Sends an answer while the stream is open. If omitted, answers are sent with the next `run`. */
  respond?(
    answered: AnsweredRequest,
    state: ConversationState<Extra>,
    http: Http,
  ): Observable<unknown>;
}

/** Creates a cold Observable that honours `options.signal` and supports `reconnect()`. */
export type Call = <T>(
  operation: (http: Http) => Observable<T>,
  options?: CallOptions,
) => Observable<T>;

/** A protocol bound to an endpoint. It is immutable, and holds no conversation. */
export interface Agent<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> {
  readonly definition: AgentDefinition<Event, Extra, Options, Native>;
  readonly connection: ConnectionOptions;
  readonly call: Call;
  /** Returns a copy with the connection options overridden by `options`. */
  with(options: Partial<ConnectionOptions>): this;
}
