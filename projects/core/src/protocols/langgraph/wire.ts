type Fields = Readonly<Record<string, unknown>>;

/** One block of a message's content. Its fields depend on `type`, and on the model's provider. */
export interface LangGraphContentBlock extends Fields {
  readonly type?: string;
}

/** A LangChain message, or a fragment of one. */
export interface LangGraphMessage extends Fields {
  /** `human`, `ai`, `tool` or `system`. Python names a fragment `AIMessageChunk`. */
  readonly type: string;
  readonly id?: string | null;
  readonly content?: string | readonly (string | LangGraphContentBlock)[];
  readonly tool_calls?: readonly {
    readonly id?: string | null;
    readonly name: string;
    readonly args?: unknown;
  }[];
  readonly tool_call_chunks?: readonly {
    readonly index?: number | null;
    readonly id?: string | null;
    readonly name?: string | null;
    readonly args?: string | null;
  }[];
  readonly tool_call_id?: string;
  readonly status?: string;
  readonly usage_metadata?: Fields | null;
  readonly response_metadata?: Fields;
}

/** The state of a graph. */
export interface LangGraphValues extends Fields {
  readonly messages?: readonly LangGraphMessage[];
}

/** A call of `interrupt(value)` that awaits its answer. */
export interface LangGraphInterrupt {
  readonly id: string;
  readonly value?: unknown;
}

/** A thread at one checkpoint. */
export interface LangGraphThreadState {
  readonly values?: LangGraphValues | null;
  /** The nodes that have yet to run. */
  readonly next?: readonly string[];
  readonly tasks?: readonly {
    readonly error?: unknown;
    readonly result?: unknown;
    readonly interrupts?: readonly LangGraphInterrupt[];
  }[];
  /** `run_id` is the run that wrote the checkpoint. */
  readonly metadata?: Fields | null;
  readonly checkpoint?: { readonly checkpoint_id?: string | null } | null;
  readonly parent_checkpoint?: { readonly checkpoint_id?: string | null } | null;
}

export interface Run {
  readonly run_id: string;
  readonly status: string;
  readonly created_at?: string;
  readonly metadata?: Fields;
}

export interface Thread {
  readonly thread_id: string;
  readonly updated_at?: string;
  readonly metadata?: Fields;
  readonly values?: LangGraphValues | null;
}

export function isAiMessage({ type }: LangGraphMessage): boolean {
  return type === 'ai' || type === 'AIMessageChunk';
}

export function isRunActive({ status }: Run): boolean {
  return status === 'pending' || status === 'running';
}

export function getMessages(state: LangGraphThreadState | undefined): readonly LangGraphMessage[] {
  return state?.values?.messages ?? [];
}

/** A task that has a result or an error keeps the interrupts that were answered. */
export function getInterrupts({ tasks }: LangGraphThreadState): LangGraphInterrupt[] {
  return (tasks ?? []).flatMap(({ interrupts, result, error }) =>
    (result ?? error) == null ? (interrupts ?? []) : [],
  );
}
