import type { UnknownEvent } from 'turnstream';
import type { A2AAgentCard, A2AArtifact, A2AMessage, A2ATask, A2ATaskStatus } from './wire';

/** The results of a stream. `type` is the key that wraps each on the wire. */
export type WireEvent =
  | ({ readonly type: 'task' } & A2ATask)
  | ({ readonly type: 'message' } & A2AMessage)
  | { readonly type: 'statusUpdate'; readonly taskId: string; readonly status: A2ATaskStatus }
  | {
      readonly type: 'artifactUpdate';
      readonly taskId: string;
      readonly artifact: A2AArtifact;
      readonly append?: boolean;
      readonly lastChunk?: boolean;
    };

/** An event of an A2A turn, or of a conversation's load. */
export type A2AEvent =
  | WireEvent
  | { readonly type: 'card'; readonly card: A2AAgentCard }
  /** The tasks of the context, oldest first. */
  | { readonly type: 'history'; readonly tasks: readonly A2ATask[] }
  | UnknownEvent;
