import type {
  FilePart,
  NativeData,
  SourcePart,
  StreamError,
  UnknownEvent,
  Usage,
} from 'turnstream';

/**
 * An event of an OpenAI-compatible turn, normalized across providers.
 *
 * @remarks
 * - Reasoning comes from `reasoning_content`, `reasoning`, `reasoning_details`, `thinking` blocks or a
 *   leading `<think>…</think>`. A later tag stays text. Finished `reasoning_details` are sent back, and so
 *   is `reasoning_content`, even if empty, on a message with calls or in a request with tools.
 * - Each URL in `annotations` is one source.
 * - `images` and `audio` are files, and are not sent back. Audio is emitted at the end of the reply, as
 *   `audio/pcm` if it has no container. Its transcript is text.
 * - A JSON response instead of a stream is read as one complete message, even without a finish reason.
 * - An `error` has the server's message, including OpenRouter's `metadata.raw`. A last frame with only a
 *   `message` counts as one, unless the reply has a finish reason.
 */
export type OpenAIEvent =
  /** The model has started a message. */
  | { readonly type: 'start'; readonly model?: string; readonly createdAt?: number }
  /** `partId` is present after a source, where the delta continues the text before that source. */
  | { readonly type: 'text'; readonly delta: string; readonly partId?: string }
  | { readonly type: 'reasoning'; readonly delta: string; readonly field: ReasoningField }
  /** All of the message's `reasoning_details` so far, which later requests must include. */
  | { readonly type: 'reasoning-details'; readonly details: readonly NativeData[] }
  | { readonly type: 'source'; readonly source: SourcePart }
  /** A generated image or audio clip. */
  | { readonly type: 'file'; readonly file: FilePart }
  | { readonly type: 'tool-start'; readonly id: string; readonly name: string }
  /** A fragment of a call's arguments, which are valid JSON only when complete. */
  | { readonly type: 'tool-delta'; readonly id: string; readonly delta: string }
  | { readonly type: 'usage'; readonly usage: Usage }
  | { readonly type: 'error'; readonly error: StreamError }
  | {
      readonly type: 'done';
      /** In the provider's spelling. */
      readonly finishReason: string | null;
      /** The calls to run. There are none unless the model is known to have finished. */
      readonly calls: readonly OpenAICall[];
    }
  | UnknownEvent;

/** The name of the field in which the provider sends reasoning. */
export type ReasoningField = 'reasoning_content' | 'reasoning' | 'content';

/**
 * A complete tool call. A message may have up to 128.
 *
 * @remarks
 * - Without an `index`, or with the same one for all calls, a name starts a call if it has a new id or
 *   follows complete arguments.
 * - Of a late, repeated or blank name, the first that is not blank is used.
 * - Arguments may be an object, and `""` is `{}`. If they are not JSON, the model gets a tool error.
 * - The same arguments twice under one id are one call.
 * - Calls also run after the finish reason `stop`.
 * - A tool name with a dot or over 64 characters has a stable alias on the wire.
 */
export interface OpenAICall {
  /** The provider's id, or 9 generated letters and digits if that is missing or already in use. */
  readonly id: string;
  readonly name: string;
  readonly inputText: string;
  /** Missing if `inputText` is not JSON. */
  readonly input?: unknown;
  /** Provider data that later requests must include unchanged. */
  readonly native?: { readonly extra_content: unknown };
}
