/** One entry of a conversation list. */
export interface ConversationSummary {
  readonly id: string;
  /** Empty where the conversation has no text to take it from. */
  readonly title: string;
  /** Epoch milliseconds, or 0 where a server gives no time. */
  readonly updatedAt: number;
}

/** One page of a server's conversations, newest first. The last has no `nextCursor`. */
export interface ConversationSummaryPage {
  readonly items: readonly ConversationSummary[];
  readonly nextCursor?: string | null | undefined;
}
