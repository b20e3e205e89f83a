/** Fields that a server may omit or send as `null`. */
export type Optional<Fields> = { readonly [Name in keyof Fields]?: Fields[Name] | null };

/** An object whose additional keys are preserved unchanged. */
type Extensible<Fields> = Optional<Fields> & Readonly<Record<string, unknown>>;

/**
 * Token counts, and any other usage metrics from the server. All of it is in
 * `message.metadata.usage`.
 */
export type RuntimeUsage = Extensible<{
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
}>;

/** A page or document that a reply cites. It is the `native` of a `source` part. */
export type RuntimeReference = Extensible<{ url: string; title: string }>;

/**
 * A file in a message, and the `native` of a `file` part. `loadFile` fetches one without a `url`
 * from the `download` route, up to 64 MiB, if the policy has `downloads`.
 */
export type RuntimeFile = Extensible<{
  fileRef: string;
  name: string;
  mediaType: string;
  size: number;
  url: string;
}>;

/** A file that a turn can reference in `fileRefs`. */
export type UploadedFile = RuntimeFile & { readonly fileRef: string };

/** An output created by the agent. A later one with the same `artifactRef` is its new version. */
export type RuntimeArtifact = Extensible<{
  artifactRef: string;
  title: string;
  mediaType: string;
  url: string;
  content: unknown;
}>;

/** Structured output for the application to render. */
export type OutputModule = Extensible<{ moduleRef: string; type: string }>;

/** One input of a question. A `type` other than `number`, `boolean` and `choice` is text. */
export type InteractionField = { readonly name: string } & Extensible<{
  label: string;
  type: string;
  required: boolean;
  /** Values, or `{ value, label }` objects. */
  options: readonly unknown[];
}>;

/** A question for the user. */
export type Interaction = { readonly interactionRef: string } & Extensible<{
  title: string;
  description: string;
  fields: readonly InteractionField[];
}>;

/**
 * The answer to a question, by field name. Any other value, or a number that is not finite, is
 * rejected before it is sent.
 */
export type InteractionResponse = Readonly<Record<string, string | number | boolean | null>>;

/** The error details of a failed agent or tool. */
export type RuntimeFailure = Optional<{ code: string; message: string; retryable: boolean }>;

/** The content of a completed message. */
export type MessageContent = Optional<{
  content: string;
  usage: RuntimeUsage;
  references: readonly RuntimeReference[];
  files: readonly RuntimeFile[];
  artifacts: readonly RuntimeArtifact[];
  outputModules: readonly OutputModule[];
}>;

/** A finished tool call of a reply in the history. */
export type RuntimeToolCall = { readonly toolCallRef: string; readonly name: string } & Optional<{
  displayName: string;
  inputPreview: unknown;
  /** `success`, `error` or `denied`. Any other value means that the outcome is unknown. */
  status: string;
  output: unknown;
  error: RuntimeFailure;
  /** The length of the reply's `content` when the call started, in UTF-16 code units. Default: 0. */
  contentOffset: number;
}>;

/** A message of the history. */
export interface RuntimeMessage extends MessageContent {
  createdAt?: string | number;
  readonly messageRef: string;
  readonly role: string;
  /** On a user message, the idempotency key that it was sent with. */
  readonly idempotencyKey?: string | null;
  /** On a reply, in the order in which they started. */
  readonly toolCalls?: readonly RuntimeToolCall[] | null;
  /** On a reply that ended in an `error` event. */
  readonly error?: RuntimeFailure | null;
}

/** A conversation's messages, oldest first. */
export interface RuntimeHistory {
  readonly messages: readonly RuntimeMessage[];
  readonly outputModules?: readonly OutputModule[] | null;
}

/** A conversation, without its messages. */
export type RuntimeConversation = { readonly conversationRef: string } & Extensible<{
  title: string;
  createdAt: string | number;
  updatedAt: string | number;
}>;

/** One page of conversations. The last has no `nextCursor`. */
export interface ConversationPage {
  readonly conversations: readonly RuntimeConversation[];
  readonly nextCursor?: string | null;
}

/** A feature that a policy can enable. */
export type RuntimeCapability = 'interactions' | 'approvals' | 'files' | 'downloads';

/**
 * The server's capabilities and limits. A missing capability is disabled, and so are all of them
 * without the policy route. `limits.fileTypes`, such as `['image/*']`, and `limits.maxFileBytes`
 * make the composer refuse other files.
 */
export type RuntimePolicy = Extensible<{
  capabilities: Extensible<Record<RuntimeCapability, boolean>>;
  limits: Extensible<{ fileTypes: readonly string[]; maxFileBytes: number }>;
}>;
