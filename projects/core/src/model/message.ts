import type { NativeData } from './native-data';

/** Message text (`text`) or the model's reasoning (`reasoning`). */
export interface TextPart {
  readonly type: 'text' | 'reasoning';
  readonly text: string;
  readonly id?: string;
  /** Present while more text may be appended. */
  readonly streaming?: true;
  /** `true` if a provider split one text here, as at a citation. `false` if a new text starts. */
  readonly continuesText?: boolean;
  readonly native?: NativeData;
}

/** The status of a tool call. `unknown` means that no outcome was reported. */
export type ToolStatus =
  'queued' | 'awaiting-confirmation' | 'running' | 'success' | 'error' | 'cancelled' | 'unknown';

/** A tool call and its result. The client executes calls that are `queued` when a run ends. */
export interface ToolPart {
  readonly type: 'tool';
  readonly id: string;
  readonly name: string;
  readonly status: ToolStatus;
  readonly title?: string;
  readonly input?: unknown;
  /** The model's raw arguments. If `input` is absent, they are incomplete or invalid JSON. */
  readonly inputText?: string;
  /** The model's arguments, if the user approved the call with another `input`. */
  readonly originalInput?: unknown;
  /** With `withPartialInput`: the arguments so far, for display. Not enumerable, so never stored. */
  readonly partialInput?: unknown;
  readonly output?: unknown;
  readonly error?: string;
  /** `may_have_run`: the turn ended while the tool was running, so the call must not be repeated. */
  readonly outcomeCode?: 'may_have_run';
  /** The user's decision, if approval was requested. */
  readonly approval?: { readonly id: string; readonly approved: boolean; readonly reason?: string };
  readonly native?: NativeData;
}

/** An attachment. Without a `url`, its bytes come from the conversation's `loadFile`. */
export interface FilePart {
  readonly type: 'file';
  readonly mediaType: string;
  readonly id?: string;
  readonly name?: string;
  readonly size?: number;
  readonly url?: string;
  /** The storage had no room for its bytes, so they are gone since the last reload. */
  readonly notStored?: true;
  readonly native?: NativeData;
}

/** A page or document that the reply cites. */
export interface SourcePart {
  readonly type: 'source';
  readonly id?: string;
  readonly url?: string;
  readonly title?: string;
  readonly native?: NativeData;
}

/** Structured data for the application to render. */
export interface DataPart {
  readonly type: 'data';
  readonly name: string;
  readonly data: unknown;
  readonly id?: string;
  readonly native?: NativeData;
}

/** One part of a message. */
export type Part = TextPart | ToolPart | FilePart | SourcePart | DataPart;

/** The part that has this `type`. */
export type PartOfType<Type extends Part['type']> = Part & { readonly type: Type };

/** How a message or a turn ended. */
export type FinalStatus = 'complete' | 'stopped' | 'interrupted' | 'failed';

/** The status of a message: in progress or final. */
export type MessageStatus = 'queued' | 'sending' | 'streaming' | FinalStatus;

/** Why the model ended a complete reply. After `length` and `content-filter` it is truncated. */
export type FinishReason = 'stop' | 'length' | 'content-filter' | 'tool-calls' | 'other';

/** The token counts that the server reports. */
export interface Usage {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly totalTokens?: number;
  readonly reasoningTokens?: number;
  readonly cachedInputTokens?: number;
  readonly cacheWriteTokens?: number;
}

/** A protocol-independent entry of the transcript. */
export interface Message {
  /** Stable while the message is rendered. */
  readonly id: string;
  readonly role: 'user' | 'assistant' | 'system';
  readonly parts: readonly Part[];
  readonly status: MessageStatus;
  /** Epoch milliseconds, the server's where it gives one. Missing in a history without times. */
  readonly createdAt?: number;
  /** Present where `edit` or `regenerate` gave the message siblings. `index` 0 is the oldest. */
  readonly branch?: { readonly index: number; readonly count: number };
  /** The server's id, if the message was first rendered with a client-generated `id`. */
  readonly serverId?: string;
  /** Present until delivery is confirmed. An undelivered message is excluded from the history. */
  readonly undelivered?: true;
  /** The options passed to `send`, which `retry()` needs after a reload. */
  readonly sendOptions?: Readonly<Record<string, unknown>>;
  /** On an undelivered message: the id of the server's last message at send time, if any. */
  readonly sentAfter?: string | null;
  /** On an undelivered message: the text that middleware last posted. */
  readonly sentText?: string;
  /** Present if the protocol reports one, and the reply did not fail or stop. */
  readonly finishReason?: FinishReason;
  readonly usage?: Usage;
  readonly metadata?: Readonly<Record<string, unknown>>;
  readonly native?: NativeData;
}

/** A message in the shape that most chat APIs use. */
export interface PlainMessage {
  readonly role: Message['role'];
  readonly content: string;
  readonly id?: string;
  readonly createdAt?: number;
}
