/** The `state.extra` of a LangGraph conversation. */
export interface LangGraphExtra<State extends object = Record<string, unknown>> {
  /** The graph's latest state on the selected branch, without `messages`. */
  readonly values: Partial<State>;
  /** The latest run that this conversation has read. */
  readonly runId?: string;
}
