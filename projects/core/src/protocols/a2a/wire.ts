/* A2A 1.0 in its JSON form, which omits false and empty fields: https://a2a-protocol.org */

type Metadata = Readonly<Record<string, unknown>>;

/** Content. It has one of `text`, `data`, `url` and `raw`. */
export interface A2APart {
  readonly text?: string;
  readonly data?: unknown;
  readonly url?: string;
  /** A file's bytes in base64. */
  readonly raw?: string;
  readonly mediaType?: string;
  readonly filename?: string;
  readonly metadata?: Metadata;
}

/** A message from the user or the agent. */
export interface A2AMessage {
  readonly messageId: string;
  readonly role: 'ROLE_USER' | 'ROLE_AGENT';
  readonly parts?: readonly A2APart[];
  readonly contextId?: string;
  readonly taskId?: string;
  readonly metadata?: Metadata;
}

/** An output of a task. */
export interface A2AArtifact {
  readonly artifactId: string;
  readonly parts?: readonly A2APart[];
  readonly name?: string;
  readonly description?: string;
  readonly metadata?: Metadata;
}

/** The state of a task. */
export type A2ATaskState = `TASK_STATE_${
  | 'SUBMITTED'
  | 'WORKING'
  | 'INPUT_REQUIRED'
  | 'AUTH_REQUIRED'
  | 'COMPLETED'
  | 'FAILED'
  | 'CANCELED'
  | 'REJECTED'}`;

/** A task's state, with the agent's message about it. */
export interface A2ATaskStatus {
  readonly state?: A2ATaskState;
  readonly message?: A2AMessage;
  readonly timestamp?: string;
}

/** A snapshot of the work that one message started. */
export interface A2ATask {
  readonly id: string;
  readonly contextId?: string;
  readonly status: A2ATaskStatus;
  readonly artifacts?: readonly A2AArtifact[];
  readonly history?: readonly A2AMessage[];
  readonly metadata?: Metadata;
}

/** An agent's description of itself. */
export interface A2AAgentCard {
  readonly name: string;
  readonly description?: string;
  readonly supportedInterfaces?: readonly {
    readonly url: string;
    readonly protocolBinding?: string;
    readonly protocolVersion?: string;
    readonly tenant?: string;
  }[];
  readonly capabilities?: { readonly streaming?: boolean };
  readonly defaultInputModes?: readonly string[];
  readonly skills?: readonly {
    readonly id: string;
    readonly name: string;
    readonly description?: string;
    readonly examples?: readonly string[];
    readonly inputModes?: readonly string[];
  }[];
  readonly [field: string]: unknown;
}
