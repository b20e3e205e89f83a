import type { NativeData, Usage } from 'turnstream';

/** One content item of a user message or a tool result. */
export type AgUiContent =
  | { readonly type: 'text'; readonly text: string }
  | {
      readonly type: 'image' | 'audio' | 'video' | 'document';
      readonly source: {
        readonly type: 'data' | 'url' | 'file';
        readonly value: string;
        readonly mimeType?: string | undefined;
      };
      readonly metadata?: unknown;
    };

/** Fields that the server can set on a message or call, and that later requests must include. */
export type Annotations = {
  readonly name?: string;
  readonly metadata?: NativeData;
  readonly encryptedValue?: string;
  readonly subagentRunId?: string;
};

/** A tool call in an assistant message. */
export interface AgUiToolCall extends Annotations {
  readonly id: string;
  readonly type: 'function';
  readonly function: { readonly name: string; readonly arguments: string };
}

export interface ToolResult extends Annotations {
  readonly id: string;
  readonly role: 'tool';
  readonly toolCallId: string;
  readonly content: string | readonly AgUiContent[];
  readonly error?: string;
}

/** A message in AG-UI's wire format. */
export type AgUiMessage =
  | ToolResult
  | (Annotations & { readonly id: string } & Readonly<
        | { role: 'system' | 'developer'; content: string }
        | { role: 'reasoning'; content: string }
        | { role: 'user'; content: string | readonly AgUiContent[] }
        | { role: 'assistant'; content?: string; toolCalls?: readonly AgUiToolCall[] }
        | { role: 'activity'; activityType: string; content: unknown }
      >);

/** One operation of a JSON Patch (RFC 6902). */
export type PatchOperation = { readonly path: string } & Readonly<
  | { op: 'add' | 'replace' | 'test'; value: unknown }
  | { op: 'move' | 'copy'; from: string }
  | { op: 'remove' }
>;

/** A request for input that ended a run. The next run must resolve or cancel it. */
export interface Interrupt {
  readonly id: string;
  /** `tool_call`, `input_required`, `confirmation` or a server-defined value. */
  readonly reason: string;
  readonly message?: string;
  readonly toolCallId?: string;
  readonly responseSchema?: NativeData;
  readonly expiresAt?: string;
  readonly metadata?: NativeData;
}

/** The answer to an {@link Interrupt}. */
export interface ResumeEntry {
  readonly interruptId: string;
  readonly status: 'resolved' | 'cancelled';
  readonly payload?: unknown;
}

/** One entry of application context for the agent. */
export interface AgUiContext {
  readonly description: string;
  readonly value: string;
}

/** The declaration of a client-side tool. */
export interface AgUiTool {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly parameters?: unknown;
}

/** The request body of a run. */
export interface RunAgentInput {
  readonly protocolVersion: string;
  readonly threadId: string;
  readonly runId: string;
  readonly parentRunId?: string | undefined;
  readonly messages: readonly AgUiMessage[];
  readonly tools: readonly AgUiTool[];
  readonly context: readonly AgUiContext[];
  readonly state: unknown;
  readonly forwardedProps: NativeData;
  readonly resume?: readonly ResumeEntry[] | undefined;
}

type TextRole = 'assistant' | 'user' | 'system' | 'developer';
type RunFields = { threadId: string; runId: string };
type MessageFields = { messageId: string };
type CallFields = { toolCallId: string };
type DeltaFields = { delta: string };
type TextStart = MessageFields & { role?: TextRole; name?: string };
type CallStart = CallFields & { toolCallName: string; parentMessageId?: string };
type UsageFields = { usage?: readonly (Usage & { provider?: string; model?: string })[] };

interface EventFields {
  RUN_STARTED: RunFields & {
    protocolVersion?: string;
    parentRunId?: string;
    input?: RunAgentInput;
    /** Added by the client: the previous run of this response ended with `RUN_ERROR`. */
    followsError?: true;
  };
  RUN_FINISHED: RunFields &
    UsageFields & {
      result?: unknown;
      outcome?: Readonly<
        | { type: 'success'; pendingToolCallIds?: readonly string[] }
        | { type: 'interrupt'; interrupts: readonly Interrupt[] }
        | { type: 'cancelled' }
      >;
      /** Added by the client: the names of the tools that the request declared, if any. */
      frontendTools?: readonly string[];
    };
  RUN_ERROR: UsageFields & { message: string; code?: string };
  STEP_STARTED: { stepName: string };
  STEP_FINISHED: { stepName: string };
  TEXT_MESSAGE_START: TextStart;
  TEXT_MESSAGE_CONTENT: MessageFields & DeltaFields;
  TEXT_MESSAGE_END: MessageFields;
  TEXT_MESSAGE_CHUNK: Partial<TextStart & DeltaFields>;
  TOOL_CALL_START: CallStart;
  TOOL_CALL_ARGS: CallFields & DeltaFields;
  TOOL_CALL_END: CallFields;
  TOOL_CALL_CHUNK: Partial<CallStart & DeltaFields>;
  TOOL_CALL_RESULT: MessageFields & CallFields & { content: ToolResult['content']; role?: 'tool' };
  REASONING_START: MessageFields;
  REASONING_END: MessageFields;
  REASONING_MESSAGE_START: MessageFields & { role?: 'reasoning' };
  REASONING_MESSAGE_CONTENT: MessageFields & DeltaFields;
  REASONING_MESSAGE_END: MessageFields;
  REASONING_MESSAGE_CHUNK: Partial<MessageFields & DeltaFields>;
  REASONING_ENCRYPTED_VALUE: {
    subtype: 'message' | 'tool-call';
    entityId: string;
    encryptedValue: string;
  };
  STATE_SNAPSHOT: { snapshot: unknown };
  STATE_DELTA: { delta: readonly PatchOperation[] };
  MESSAGES_SNAPSHOT: { messages: readonly AgUiMessage[] };
  ACTIVITY_SNAPSHOT: MessageFields & { activityType: string; content: unknown; replace?: boolean };
  ACTIVITY_DELTA: MessageFields & { activityType: string; patch: readonly PatchOperation[] };
  SUBAGENT_STARTED: { subagentRunId: string; name: string };
  SUBAGENT_FINISHED: { subagentRunId: string; result?: unknown; outcome?: { type: string } };
  SUBAGENT_ERROR: { subagentRunId: string; message: string; code?: string };
  CUSTOM: { name: string; value: unknown };
  RAW: { event: unknown; source?: string };
}

interface CommonFields {
  timestamp?: number;
  rawEvent?: unknown;
  metadata?: NativeData;
  subagentRunId?: string;
}

/** The server events whose `type` is in `Type`. Default: all 31. */
export type AgUiWireEvent<Type extends keyof EventFields = keyof EventFields> = {
  [T in Type]: Readonly<{ type: T } & CommonFields & EventFields[T]>;
}[Type];
