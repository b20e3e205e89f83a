import type { UnknownEvent } from 'turnstream';

type Metadata = Readonly<Record<string, unknown>>;

/** A part of a message, as the server stores it. */
export type DurablePart =
  | {
      readonly type: 'text' | 'reasoning';
      readonly text: string;
      readonly state?: 'streaming' | 'done';
    }
  | {
      readonly type: 'dynamic-tool';
      readonly toolName: string;
      readonly toolCallId: string;
      readonly state: 'input-available' | 'output-available' | 'output-error';
      readonly input?: unknown;
      readonly output?: unknown;
      readonly errorText?: string;
      readonly durationMs?: number;
    }
  | {
      readonly type: 'file';
      readonly mediaType: string;
      readonly id?: string;
      readonly size?: number;
      readonly filename?: string;
    }
  | { readonly type: `data-${string}`; readonly data: unknown };

/** A message, as the server stores it. */
export interface DurableMessage {
  readonly id: string;
  readonly role: 'user' | 'assistant' | 'system';
  readonly parts: readonly DurablePart[];
  readonly purpose?: string;
  readonly display?: 'visible' | 'diagnostic' | 'hidden';
  readonly submissionId?: string;
  readonly turnId?: string;
  readonly signal?: {
    readonly tagName?: string;
    readonly attributes?: Readonly<Record<string, string>>;
  };
  readonly timestamp?: string;
  readonly metadata?: Metadata;
}

/** The final result of one submission. */
export interface Settlement {
  readonly submissionId: string;
  readonly outcome: 'completed' | 'failed' | 'aborted';
  readonly error?: unknown;
  /** The submission whose reply also answers this one. */
  readonly answeredBySubmissionId?: string;
  readonly timestamp?: string;
  readonly result?: unknown;
}

/** A page of a conversation's messages, oldest first. */
export interface HistoryPage {
  /** The server's own id, not the one in the URL. */
  readonly conversationId: string;
  readonly messages: readonly DurableMessage[];
  /** The cursor for older messages: `null` at the start, and missing without paging. */
  readonly before?: string | null;
}

/** A conversation at one offset of its log. */
export interface Snapshot extends HistoryPage {
  readonly offset: string;
  readonly settlements: readonly Settlement[];
  /** Identifies one instance of the log, and changes if the log is replaced. Flue 2 only. */
  readonly incarnation?: string;
}

/** Orders the chunks of one log. */
export interface Position {
  readonly batch: number;
  readonly index: number;
}

type ChunkBody =
  | { readonly type: 'conversation-reset'; readonly snapshot: Snapshot }
  | { readonly type: 'message-appended'; readonly message: DurableMessage }
  | {
      readonly type: 'message-started';
      readonly messageId: string;
      readonly submissionId?: string;
      readonly turnId?: string;
      readonly metadata?: Metadata;
      readonly model?: unknown;
    }
  | {
      readonly type: 'message-delta';
      readonly messageId: string;
      readonly kind: 'text' | 'reasoning';
      readonly delta: string;
    }
  | {
      readonly type: 'tool-input';
      readonly messageId: string;
      readonly toolCallId: string;
      readonly toolName: string;
      readonly input?: unknown;
    }
  | {
      readonly type: 'tool-output';
      readonly toolCallId: string;
      readonly output?: unknown;
      readonly durationMs?: number;
    }
  | {
      readonly type: 'tool-output-error';
      readonly toolCallId: string;
      readonly errorText: string;
      readonly durationMs?: number;
    }
  | {
      readonly type: 'data-part';
      readonly messageId: string;
      readonly name: string;
      readonly data: unknown;
    }
  | { readonly type: 'message-metadata'; readonly messageId: string; readonly metadata: Metadata }
  /** Ends a model step, not the turn. */
  | { readonly type: 'message-completed'; readonly messageId: string; readonly usage?: unknown }
  | ({ readonly type: 'submission-settled' } & Settlement);

/** One entry of a conversation's log. */
export type Chunk = ChunkBody & {
  readonly conversationId?: string;
  readonly position: Position;
  readonly timestamp?: string;
};

/** The first entry in every read of a Flue 2 log. */
export interface Checkpoint {
  readonly type: 'stream-checkpoint';
  readonly incarnation: string;
}

/** One entry in a read of the log. */
export type LogEntry = Chunk | Checkpoint | UnknownEvent;

/** The server's acknowledgement of a send. Serializable, so another process can `wait` on it. */
export interface Admission {
  /** The conversation's id in the URL. */
  readonly id: string;
  readonly submissionId: string;
  readonly offset: string;
  readonly uid?: string;
  /** The idempotency key was already used, so this is the admission of the first send. */
  readonly deduplicated?: boolean;
}
