import type { StreamError, UnknownEvent } from 'turnstream';
import type {
  LangGraphInterrupt,
  LangGraphMessage,
  LangGraphThreadState,
  LangGraphValues,
} from './wire';

/** Present on an event of a subgraph: its path, such as `child:<task id>`. */
type Namespace = { readonly namespace?: string | undefined };

/** An event of a LangGraph run, by its SSE name, or of a conversation's load. */
export type LangGraphEvent =
  | { readonly type: 'metadata'; readonly runId: string }
  /** Each of `tool_call_chunks` has the `id` of its call. */
  | ({
      readonly type: 'messages';
      readonly message: LangGraphMessage;
      readonly metadata: Readonly<Record<string, unknown>>;
    } & Namespace)
  | ({ readonly type: 'values'; readonly values: LangGraphValues } & Namespace)
  | ({ readonly type: 'updates' | 'custom'; readonly data: unknown } & Namespace)
  /** The graph has accepted this conversation's decisions on these calls, and not another tab's. */
  | { readonly type: 'decisions-accepted'; readonly toolCallIds: readonly string[] }
  | { readonly type: 'error'; readonly error: StreamError }
  | {
      readonly type: 'end';
      /** The run's status. `interrupted` means cancelled. */
      readonly status: string;
      readonly interrupts: readonly LangGraphInterrupt[];
    }
  | {
      readonly type: 'history';
      /** The thread's current state. */
      readonly head: LangGraphThreadState;
      /** The last state of each branch, oldest branch first. One of them is `head`. */
      readonly branches: readonly LangGraphThreadState[];
      /** The run in progress, whose events follow. */
      readonly runId?: string | undefined;
    }
  | UnknownEvent;
