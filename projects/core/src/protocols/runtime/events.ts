import type { UnknownEvent } from 'turnstream';
import type {
  Interaction,
  MessageContent,
  Optional,
  RuntimeArtifact,
  RuntimeConversation,
  RuntimeFailure,
  RuntimeHistory,
  RuntimePolicy,
  RuntimeReference,
  UploadedFile,
} from './wire';

type Event<Type extends string, Fields> = { readonly type: Type } & Readonly<Fields>;

/** Identifies a result's tool call. With neither field, the oldest running call is selected. */
export type ToolCallSelector = Optional<{ toolCallRef: string; name: string }>;

/**
 * The 13 events that a server sends. A turn ends with `message:complete` or `error`. A tool's
 * result goes to the call with its `toolCallRef`, else to the oldest running call with its `name`,
 * else to the oldest running call. In state, `displayName` is the call's `title` and
 * `inputPreview` its `input`. `message:complete` may repeat earlier items: those with the same
 * ref, or without one the same content, appear once. Nested objects keep any additional keys.
 */
export type ServerEvent =
  | Event<'message:start', { messageRef: string } & Optional<{ role: string }>>
  | Event<'message:delta', { delta: string }>
  | Event<'message:complete', MessageContent>
  | Event<
      'tool:start',
      { name: string } & Optional<{
        toolCallRef: string;
        displayName: string;
        inputPreview: unknown;
      }>
    >
  | Event<
      'tool:result',
      ToolCallSelector & Optional<{ output: unknown; references: readonly RuntimeReference[] }>
    >
  | Event<'tool:error', ToolCallSelector & RuntimeFailure>
  | Event<'interaction:requested', { interaction: Interaction }>
  | Event<'interaction:resolved', { interactionRef: string; response?: unknown }>
  | Event<
      'approval:requested',
      { approvalRef: string } & Optional<{
        title: string;
        description: string;
        toolCallRef: string;
      }>
    >
  | Event<'approval:resolved', { approvalRef: string; decision?: unknown }>
  | Event<'artifact:created', { artifact: RuntimeArtifact }>
  | Event<'runtime:status', { status?: unknown }>
  | Event<'error', RuntimeFailure>;

/** An event of a turn's stream. */
export type RuntimeEvent = ServerEvent | UnknownEvent;

/** An event of an open conversation: a turn's event, or the result of another call. */
export type RuntimeConversationEvent =
  | RuntimeEvent
  | Event<'policy:loaded', { policy: RuntimePolicy }>
  | Event<'history:loaded', { history: RuntimeHistory }>
  | Event<'conversation:created', { conversation: RuntimeConversation }>
  /** `index` is the file's index among the files of the user message. */
  | Event<'file:uploaded', { messageId: string; index: number; file: UploadedFile }>;

export function isTerminalEvent({ type }: RuntimeEvent): boolean {
  return type === 'message:complete' || type === 'error';
}
