import type { AgentEvent, UserInput } from '../../agent/agent';
import type { StreamError } from '../../errors/stream-error';
import type { ComposerDraft } from '../../model/composer-draft';
import type { ConversationState } from '../../model/conversation-state';
import type { ErrorData } from '../../model/error-data';
import type { FilePart, Message, Part, ToolPart } from '../../model/message';
import type { AnsweredRequest, ApprovalRequest, UserRequest } from '../../model/request';
import type { TurnRecord } from '../../model/turn-record';

/** What was given to `send`. It can hold Blobs, so it is no part of the turn's record. */
export interface MessageContent {
  readonly input: UserInput<unknown>;
  /** `undefined` for a message that is not rendered. */
  readonly parts: readonly Part[] | undefined;
  readonly metadata?: Message['metadata'];
}

/** One connection of a followed stream. A new object replaces the connection. */
export interface StreamJob {
  readonly from: 'history' | 'state';
}

/** A new turn. */
export interface Submission {
  readonly turn: TurnRecord;
  readonly content: MessageContent;
  /** The user message of the turn that this one retries. */
  readonly retriedMessageId?: string;
  /** The user message that this one becomes a sibling of. */
  readonly editedMessage?: Message;
}

/** What a stop has to do, decided when it is requested. */
export interface StopRequest {
  readonly turnIds: readonly string[];
  /** The state to give to the agent's `stop`, if it is to be called. */
  readonly serverState?: ConversationState | undefined;
  /** Approvals that would otherwise stay open on the server. */
  readonly approvals?: readonly ApprovalRequest[] | undefined;
  /** It comes from the `signal` of one turn. */
  readonly isAbort: boolean;
}

/** A protocol event. `call` is the response to a followed send, or to `loadOlder`. */
export interface EventAction {
  readonly type: 'eventReceived';
  readonly source: 'turn' | 'load' | 'stream' | 'call';
  readonly event: AgentEvent;
  readonly turnId?: string;
}

type Payloads = {
  // The session
  /**
   * `hasState`: it continues from the `state` option. `isNew`: no history can exist for its id.
   * `isAbsent`: the server is known not to have it.
   */
  opened: { hasState: boolean; isNew: boolean; isAbsent: boolean };
  closed: object;
  errorReported: { error: StreamError };
  reconnecting: object;
  /**
   * As `reconnecting`, for a post or a followed stream, whose events report the connection.
   * `turnId`: present for the post of a turn's message.
   */
  retryScheduled: { turnId?: string | undefined };

  // Commands
  turnsSubmitted: { submissions: readonly Submission[] };
  stopRequested: { stop: StopRequest };
  stopFinished: { stop: StopRequest };
  declineFailed: { approval: ApprovalRequest; error: StreamError };
  refreshRequested: object;
  suspended: object;
  resumed: object;
  branchSelected: { messageId: string; index: number };
  messageRemoved: { messageId: string };
  messagesSet: { messages: readonly Message[] };
  messagesAppended: { messages: readonly Message[]; extra: object | undefined };
  requestAnswered: { answered: AnsweredRequest };
  requestUpdated: { request: UserRequest; turnId?: string };

  composerDraftUpdated: { patch: Partial<ComposerDraft> };

  // The storage, whose own reducer applies them
  restored: object;
  extraRestored: { extra: object };
  /** `messageIds`: present if nothing but these messages' content has changed. */
  synchronized: { messageIds: readonly string[] | undefined; error?: ErrorData | null | undefined };
  /** `deadOwnerId`: the tab whose turns are pending, although it does not hold the lock. */
  lockAcquired: { deadOwnerId: string | undefined };
  lockReleased: object;
  /** Only for a storage that does not answer at once. */
  restoreStarted: object;

  // The request driver
  loadStarted: object;
  messagesLoaded: { messages: readonly Message[] };
  /** `answerCount`: how many answers were pending when the load or the request started. */
  loadCompleted: { answerCount: number };
  loadFailed: { error: StreamError };
  turnStarted: { turnId: string };
  turnResumed: { turnId: string; hasTools: boolean; options: object };
  filesRead: { turnId: string; fileParts: readonly FilePart[] };
  requestStarted: { turnId: string };
  /** Middleware replaces the output of the current request. */
  requestRestarted: { turnId: string };
  requestCompleted: { turnId: string; hasTools: boolean; answerCount: number };
  toolUpdated: { turnId: string; callId: string; patch: Partial<ToolPart> };
  confirmationClosed: { turnId: string; request: ApprovalRequest };
  /** `isUndelivered`: the latest request is known to be unsent, or refused on every attempt. */
  turnFailed: { turnId: string; error: StreamError; isUndelivered?: boolean };

  // The subscription driver
  visibilityChanged: { isHidden: boolean };
  historyRequired: object;
  historyUnavailable: { error: StreamError };
  streamCompleted: { stream: StreamJob };
  streamFailed: { stream: StreamJob; error: StreamError };
  postStarted: { turnId: string };
  /** The text that middleware posts, which the server's echo will have. */
  postChanged: { messageId: string; sentText: string };
  postAccepted: { turn: TurnRecord };
  postFailed: { turn: TurnRecord; error: StreamError; isUndelivered: boolean };
};

/** Everything that can change a conversation. One with a `turnId` applies only to a pending turn. */
export type Action =
  | EventAction
  | { [Type in keyof Payloads]: Readonly<{ type: Type } & Payloads[Type]> }[keyof Payloads];

export type ActionOfType<Type extends Action['type']> = Extract<Action, { type: Type }>;
