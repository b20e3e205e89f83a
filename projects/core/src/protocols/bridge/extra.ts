/** The OpenAI-specific state in `state.extra` and `reply.extra`. */
export interface OpenAIExtra {
  /** The finish reason of the latest message, in the provider's spelling. */
  readonly finishReason: string | null;
}
