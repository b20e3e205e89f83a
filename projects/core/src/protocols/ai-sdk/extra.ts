/** The AI SDK-specific state in `state.extra` and `reply.extra`. */
export interface AiSdkExtra {
  /** The finish reason of the latest run, such as `stop`, `length` or `content-filter`. */
  readonly finishReason: string | null;
}
