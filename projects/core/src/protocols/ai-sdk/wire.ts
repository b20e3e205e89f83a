import type { NativeData } from 'turnstream';

/** One part of a {@link UiMessage}, such as `text`, `file`, `tool-<name>` or `data-<name>`. */
export interface UiPart {
  readonly type: string;
}

/** A message in the AI SDK's wire format. The SDK's `UIMessage` is assignable to it. */
export interface UiMessage {
  readonly id: string;
  readonly role: 'user' | 'assistant' | 'system';
  readonly parts: readonly UiPart[];
  readonly metadata?: unknown;
}

/** The request body, including custom fields. */
export interface AiSdkBody {
  readonly id: string;
  readonly messages: readonly UiMessage[];
  readonly trigger: 'submit-message' | 'regenerate-message';
  readonly messageId?: string | undefined;
  readonly [custom: string]: unknown;
}

interface ProviderFields {
  readonly providerMetadata?: NativeData;
}

interface ToolFields extends ProviderFields {
  readonly toolCallId: string;
  readonly providerExecuted?: boolean;
  readonly toolMetadata?: NativeData;
  readonly dynamic?: boolean;
}

interface CallFields extends ToolFields {
  readonly toolName: string;
  readonly title?: string;
}

interface BlockFields extends ProviderFields {
  readonly id: string;
}

interface FileFields extends ProviderFields {
  readonly url: string;
  readonly mediaType: string;
  readonly filename?: string;
}

interface ChunkFields {
  start: { messageId?: string; messageMetadata?: unknown };
  finish: { finishReason?: string; messageMetadata?: unknown };
  'message-metadata': { messageMetadata: unknown };
  error: { errorText?: string };
  abort: { reason?: string };
  'start-step': object;
  'finish-step': {
    runningToolResults?: readonly { readonly toolCallId: string }[];
    lateToolCallIds?: readonly string[];
  };
  'reset-step': object;
  'text-start': BlockFields;
  'text-delta': BlockFields & { delta: string };
  'text-end': BlockFields & { citations?: readonly unknown[] };
  'reasoning-start': BlockFields;
  'reasoning-delta': BlockFields & { delta: string };
  'reasoning-end': BlockFields;
  'tool-input-start': CallFields;
  'tool-input-delta': { toolCallId: string; inputTextDelta: string };
  'tool-input-available': CallFields & { input: unknown };
  'tool-input-error': CallFields & { input: unknown; errorText: string };
  'tool-approval-request': {
    approvalId: string;
    toolCallId: string;
    reason?: string;
    isAutomatic?: boolean;
    signature?: string;
    approvalDescriptor?: unknown;
    inputSchemaInput?: unknown;
  };
  'tool-approval-response': ProviderFields & {
    approvalId: string;
    approved: boolean;
    reason?: string;
    providerExecuted?: boolean;
  };
  'tool-output-available': ToolFields & { output: unknown; preliminary?: boolean };
  'tool-output-error': ToolFields & { errorText: string };
  'tool-output-denied': { toolCallId: string };
  'source-url': ProviderFields & { sourceId: string; url: string; title?: string };
  'source-document': ProviderFields & {
    sourceId: string;
    mediaType: string;
    title: string;
    filename?: string;
  };
  file: FileFields;
  'reasoning-file': FileFields;
  custom: ProviderFields & { kind: string };
  'steering-message': { id: string; parts: readonly UiPart[] };
}

/** The stream chunks whose `type` is in `Type`. Default: all except `data-<name>`. */
export type Chunk<Type extends keyof ChunkFields = keyof ChunkFields> = {
  [T in Type]: Readonly<{ type: T } & ChunkFields[T]>;
}[Type];

/** Application-defined data. A `transient` chunk is only emitted, and does not change the state. */
export interface DataChunk {
  readonly type: `data-${string}`;
  readonly data: unknown;
  readonly id?: string;
  readonly transient?: boolean;
}
