import type { Agent, AgentEvent } from '../../agent/agent';
import type { Outcome } from '../../errors/outcome';
import type { StreamError } from '../../errors/stream-error';
import { EMPTY_COMPOSER_DRAFT, type ComposerDraft } from '../../model/composer-draft';
import type { ConversationState } from '../../model/conversation-state';
import type { FinalStatus, Message, Usage } from '../../model/message';
import type { Reply } from '../../model/reply';
import type { TurnRecord } from '../../model/turn-record';
import type { MessageNode } from '../../state/message-nodes';
import { MessageTree } from '../../state/message-tree';
import { Reducer } from '../../state/reducer';
import type { Action, EventAction, MessageContent, StopRequest, StreamJob } from './actions';

/** The engine only passes a protocol's events, options and messages on, so it needs no types for them. */
export type AnyAgent = Agent<AgentEvent, object, object, unknown>;

export interface TurnMetrics {
  readonly usage: Usage | undefined;
  readonly timeToFirstTokenMs?: number;
  readonly durationMs: number;
  readonly reconnectCount: number;
}

interface TurnTiming {
  readonly startTime: number;
  /** Of the part of the reply that a retry keeps, which an earlier turn has reported. */
  readonly usage: Usage | undefined;
  timeToFirstTokenMs?: number;
  reconnectCount: number;
}

/** How a turn ended, for its `Turn` and for `turns$`. */
export interface TurnResult {
  readonly turnId: string;
  readonly status: FinalStatus;
  readonly reply: Reply;
  readonly error: StreamError | undefined;
  /** Absent for a turn that never started. */
  readonly metrics?: TurnMetrics;
}

/** One load: of the app's history through `loadMessages`, or through the agent's `load`. */
export interface LoadJob {
  readonly source: 'app' | 'agent';
}

/** What an action has changed. Drivers are not notified of a change to the transcript alone. */
export type ChangeScope = 'none' | 'transcript' | 'all';

/** The half of a driver that performs no I/O: all that depends on how a turn's reply arrives. */
export interface DriverReducer {
  /** Whether a turn belongs to its sender on the server, so that a logout does not stop it. */
  readonly turnsOutlastSession?: boolean;
  /** Whether a message is `queued` only once the server has it. */
  readonly queuesOnServer?: boolean;
  /** Applies an action, after the part that every driver shares. */
  reduce(state: EngineState, action: Action): void;
  applyEvent(state: EngineState, action: EventAction): ChangeScope;
  /** Shows the outcome in the transcript, and returns the turn's reply. */
  endTurn(state: EngineState, turn: TurnRecord, outcome: Outcome): readonly Message[];
  /** The reply of a running turn. */
  selectReply(state: EngineState, messageId: string): readonly Message[];
  /** The status of a message that is submitted now. */
  selectSendStatus(state: EngineState): 'queued' | 'sending';
  /** How a retry differs from a first attempt, or `undefined` if it cannot start now. */
  selectRetryFields(state: EngineState, failedTurn: TurnRecord): Partial<TurnRecord> | undefined;
  /** @param turns - The pending turns to stop. */
  selectStopRequest(
    state: EngineState,
    turns: readonly TurnRecord[],
    isAbort: boolean,
  ): StopRequest;
}

/** What the reducer changes. Drivers and commands only read it. */
export interface EngineState {
  readonly definition: AnyAgent['definition'];
  readonly driver: DriverReducer;
  readonly hasMessageLoader: boolean;
  /** `false` when rendering on a server. */
  readonly isLive: boolean;
  /** The public state, with the turn records. */
  readonly draft: Reducer<object>;
  /** The draft's transcript. */
  readonly tree: MessageTree;
  /** By message id, for the turns that were submitted on this page and have a record. */
  readonly contents: Map<string, MessageContent>;
  /** By message id: where restored undelivered messages belong once the history has loaded. */
  readonly storedPositions: Map<string, MessageNode>;
  /** Of the turns that have ended since the last notification. */
  readonly results: TurnResult[];
  /** By turn id, for the turns that are running on this page. */
  readonly timings: Map<string, TurnTiming>;
  phase: 'restoring' | 'open' | 'closed';
  /** Whether the messages that precede this page's own are known. */
  hasHistory: boolean;
  /** `setMessages` came before the stored conversation, and so overrides it. */
  isHistoryReplaced: boolean;
  /** Whether a running turn has no output yet. */
  isAwaitingOutput: boolean;
  pendingStopCount: number;
  composerDraft: ComposerDraft;

  /** Set by the storage. Where tabs share it, a turn runs only in the tab that holds the lock. */
  hasTurnLock: boolean;
  /** Another tab is running a turn, so this one neither loads nor ends the reply. */
  isWatching: boolean;
  /** The user messages whose turns ran in another tab while the app's history was waiting to load. */
  readonly watchedMessageIds: Set<string>;
  /** Converts each message of a request. The storage sets it if a file part is `notStored`. */
  toSentMessage?: ((message: Message) => Message) | undefined;

  /** For the request driver. The first is running or next. */
  loads: readonly LoadJob[];
  hasLoadFailed: boolean;

  /** For the subscription driver. */
  stream: StreamJob | undefined;
  /** Sends wait for this, because the history distinguishes their echo from older messages. */
  isStreamReady: boolean;
  isSuspended: boolean;
  isHidden: boolean;
  /** A send may have created the conversation after the history was requested. */
  hasRecentPost: boolean;
}

export function createEngineState(
  definition: AnyAgent['definition'],
  driver: DriverReducer,
  initialState: ConversationState,
  { loadMessages, live }: { readonly loadMessages?: unknown; readonly live?: boolean },
): EngineState {
  const tree = new MessageTree(initialState.messages);
  return {
    definition,
    driver,
    hasMessageLoader: !!loadMessages,
    isLive: live !== false,
    draft: new Reducer(initialState, tree, () => Date.now()),
    tree,
    contents: new Map(),
    storedPositions: new Map(),
    results: [],
    timings: new Map(),
    phase: 'restoring',
    hasHistory: false,
    isHistoryReplaced: false,
    isAwaitingOutput: false,
    pendingStopCount: 0,
    composerDraft: EMPTY_COMPOSER_DRAFT,
    hasTurnLock: true,
    isWatching: false,
    watchedMessageIds: new Set(),
    loads: [],
    hasLoadFailed: false,
    stream: undefined,
    isStreamReady: false,
    isSuspended: false,
    isHidden: false,
    hasRecentPost: false,
  };
}
