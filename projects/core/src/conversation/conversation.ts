import type { Observable } from 'rxjs';
import type { AgentEvent, AttemptReplacedEvent } from '../agent/agent';
import type { StreamError } from '../errors/stream-error';
import type { ComposerDraft } from '../model/composer-draft';
import type { ConversationState, TypedState } from '../model/conversation-state';
import type {
  FinalStatus,
  FinishReason,
  FilePart,
  Message,
  PlainMessage,
  Usage,
} from '../model/message';
import type { Reply } from '../model/reply';
import type { Answer } from '../model/request';
import type { Retyped, TypeMap, TypeMapToken } from '../model/type-map';
import type { BackoffOptions } from '../transport/backoff';
import type { Middleware } from './middleware';
import type { ConversationStorage } from './storage';
import type { Toolbox } from './toolbox';
import type { ToolDescription } from '../model/tool-description';

/** Messages, oldest first. */
export type MessageHistory = readonly (Message | PlainMessage)[];

type MiddlewareOption<Event extends AgentEvent, Options> =
  Middleware<Event, Options> | readonly Middleware<Event, Options>[];

/** Options of `openConversation`. */
export interface ConversationOptions<
  Extra extends object = object,
  Event extends AgentEvent = AgentEvent,
  Options extends object = object,
> {
  /** Default: a new one. */
  readonly id?: string;
  /** A starting history. */
  readonly messages?: MessageHistory;
  /** Loads a client history from the app's own database. Sends wait for it, and `refresh()` calls it again. */
  readonly loadMessages?: (
    id: string,
  ) => MessageHistory | PromiseLike<MessageHistory> | Observable<MessageHistory>;
  /** A state to continue from without loading, such as one rendered on the server. */
  readonly state?: ConversationState<Extra>;
  /** What `send` does during a turn. Default: `queue`. */
  readonly whenBusy?: 'queue' | 'reject' | 'interrupt';
  /** Default: on. */
  readonly reconnect?: boolean | BackoffOptions;
  /** Check again, with backoff, for a followed conversation that does not exist yet. */
  readonly recheckAbsent?:
    boolean | Pick<BackoffOptions, 'initialDelayMs' | 'maxDelayMs' | 'jitter'>;
  /** `false` loads the history but opens no stream, for rendering on a server. */
  readonly live?: boolean;
  /** Returns send options as JSON data. It is called by each `send`, whose own options override them. */
  readonly getSendOptions?: () => Partial<Options>;
  /** Wraps each request of a turn. The first is outermost. */
  readonly middleware?: MiddlewareOption<Event, Options>;
  readonly tools?: Toolbox;
  readonly storage?: ConversationStorage;
}

/** Text, text with files and `metadata`, or the protocol's own message. */
export type SendInput<Native = never> =
  | string
  | {
      readonly text?: string;
      readonly files?: readonly Blob[];
      readonly metadata?: Message['metadata'];
    }
  | Native;

/** The protocol's turn options, and those that every `send` takes. */
export type SendOptions<Options extends object = object> = Partial<Options> & {
  /** Stops this turn alone. A followed server continues with a message that it already has. */
  readonly signal?: AbortSignal;
  /** Default: the message's id. */
  readonly idempotencyKey?: string;
};

/** A turn's native events. Any failure, the agent's own too, is one last `error` event. */
export type TurnEvent<Event> =
  | Exclude<Event, { readonly type: 'error' }>
  | AttemptReplacedEvent
  | { readonly type: 'error'; readonly error: StreamError };

/**
 * One exchange, across every request, tool round and approval up to the final reply. It runs
 * whether or not anyone awaits or iterates it.
 */
export interface Turn<Event extends AgentEvent = AgentEvent, Extra extends object = object>
  extends Promise<Reply<Extra>>, AsyncIterable<TurnEvent<Event>> {
  /** Replays from the turn's first event, and never errors. */
  readonly events$: Observable<TurnEvent<Event>>;
  /** Emits the reply, or fails with what arrived in `error.partial`. */
  readonly reply$: Observable<Reply<Extra>>;
}

/** How one turn ended. A stop has no `error`. */
export interface TurnSummary {
  readonly status: FinalStatus;
  readonly text: string;
  readonly finishReason?: FinishReason;
  /** The sum over the turn's requests, if the server reports it. A retry counts only its own. */
  readonly usage?: Usage;
  /** From the turn's start to its first text, reasoning or other part, if there was any. */
  readonly timeToFirstTokenMs?: number;
  /** From the turn's start to its end, with tools and approvals but without the time in the queue. */
  readonly durationMs: number;
  /** How many automatic retries the turn's requests and streams needed. */
  readonly reconnectCount: number;
  readonly error?: StreamError;
}

/** A hot, shared conversation. Its streams never error, and complete when it closes. */
export interface Conversation<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> {
  readonly state: ConversationState<Extra>;
  /** The current state, then one for each burst of events. Commands and turn endings are emitted at once. */
  readonly state$: Observable<ConversationState<Extra>>;
  /** What the user has entered, but not yet sent. */
  readonly composerDraft: ComposerDraft;
  /** The current composer draft, then each change. */
  readonly composerDraft$: Observable<ComposerDraft>;
  /** The protocol's events, across turns. */
  readonly events$: Observable<Event | AttemptReplacedEvent>;
  /** One summary for each of this client's turns, however it ended. */
  readonly turns$: Observable<TurnSummary>;
  /** The available client-side tools. */
  readonly tools$: Observable<readonly ToolDescription[]>;

  /** Shows the message and starts its turn at once, or queues it. */
  send(input: SendInput<Native>, options?: SendOptions<Options>): Turn<Event, Extra>;
  /** Stops the running and the queued turns. Resolves when the server has been notified, where it can be. */
  stop(): Promise<void>;
  /**
   * Retries the unfinished turns after the last complete one, in order, and returns the first. With
   * none, it reconnects.
   *
   * @param messageId - Retries only the turn of this message.
   */
  retry(messageId?: string): Turn<Event, Extra> | undefined;
  /** Answers a request. Resolves `false` if it is not open, or stays open with an `error`. */
  respond(requestId: string, answer: Answer): Promise<boolean>;
  /** Adds a sibling to a reply, by default the last, and selects it. Needs `capabilities.rewrite`. */
  regenerate(messageId?: string, options?: SendOptions<Options>): Turn<Event, Extra>;
  /** Adds a sibling to a user message, with its options and attachments. Needs `capabilities.rewrite`. */
  edit(
    messageId: string,
    input: SendInput<Native>,
    options?: SendOptions<Options>,
  ): Turn<Event, Extra>;
  /** Makes a sibling, and the path last shown below it, the active path. It throws while `busy`. */
  selectBranch(messageId: string, index: number): void;
  /** Removes an `undelivered` message that is not being sent. It throws for any other. */
  removeMessage(messageId: string): void;
  /** Replaces a client history. It throws while `busy`. */
  setMessages(messages: MessageHistory): void;
  /** Adds messages to a client history without sending them, after any running or queued turn. */
  appendMessages(messages: MessageHistory, extra?: Partial<Extra>): void;
  /** Changes the fields of the composer draft that `patch` has. A storage keeps it across reloads. */
  updateComposerDraft(patch: Partial<ComposerDraft>): void;
  /** Stops, then empties a client history, or moves to a new `id` and deletes nothing. */
  reset(): void;
  /** Loads again from the server, or through `loadMessages`. */
  refresh(): void;
  /** Loads the page before the oldest message, if `hasOlder`. A failure goes to `state.error`. */
  loadOlder(): Promise<void>;
  /** Emits an attachment's bytes: from the message, or else from the server, with the agent's credentials. */
  loadFile(file: FilePart): Observable<Blob>;
  /** Closes a followed conversation's stream until `resume()` or the next send, if no turn needs it. */
  suspend(): void;
  /** Follows again, from where `suspend()` stopped. */
  resume(): void;
  /** Releases every connection, without stopping the server. */
  close(): void;
}

/** The option that types a conversation's messages. */
export interface TypesOption<Types extends TypeMap> {
  /** From `defineTypes`. */
  readonly types?: TypeMapToken<Types>;
}

/** A conversation whose state has the types of a type map. */
export type TypedConversation<
  Types extends TypeMap,
  Chat extends Pick<Conversation, 'state'> = Conversation,
> = Retyped<
  Chat,
  Types,
  {
    readonly state: TypedState<Types, Chat['state']['extra']>;
    readonly state$: Observable<TypedState<Types, Chat['state']['extra']>>;
  }
>;
