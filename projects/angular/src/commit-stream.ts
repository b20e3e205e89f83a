import type { AgentDefinition, AgentEvent, Conversation, ConversationState } from 'turnstream';

/** Adds to a conversation what a connected stream changed between `base` and `latest`. */
export function commitStream<Extra extends object>(
  chat: Pick<
    Conversation<AgentEvent, Extra>,
    'state' | 'refresh' | 'appendMessages' | 'setMessages'
  >,
  history: AgentDefinition['history'],
  base: ConversationState<Extra>,
  latest: ConversationState<Extra>,
): void {
  const { connection, busy, messages } = chat.state;
  if (connection === 'closed' || latest === base) return;
  // A server history already has the stream's turn.
  if (history === 'server') return chat.refresh();
  const extra = latest.extra === base.extra ? undefined : latest.extra;
  // Only `setMessages` asks again for an open approval.
  if (latest.requests.length && messages === base.messages && !busy && connection === 'idle') {
    chat.appendMessages([], extra);
    return chat.setMessages(latest.messages);
  }
  const baseIds = new Set(base.messages.map(({ id }) => id));
  chat.appendMessages(
    latest.messages.filter(({ id }) => !baseIds.has(id)),
    extra,
  );
}
