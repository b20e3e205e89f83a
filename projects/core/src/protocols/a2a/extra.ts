import type { A2AAgentCard, A2ATaskState } from './wire';

/** The `state.extra` of an A2A conversation. */
export interface A2AExtra {
  readonly card?: A2AAgentCard;
  /** The server's id of the context. It is the conversation's id, unless the server replaced it. */
  readonly contextId?: string;
  /** Present once the server has listed the context's tasks, which needs `ListTasks`. */
  readonly hasTaskList?: true;
  /** The latest task. `messageId` is that of the user's message that started it. */
  readonly task?: {
    readonly id: string;
    readonly state?: A2ATaskState;
    readonly messageId?: string;
  };
}
