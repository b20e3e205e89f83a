import type { Message } from '../model/message';
import type { Draft } from '../state/draft';

/** Whether `message` only shows that a reply has started, and has no id from the server yet. */
export function isEmptyReply({ role, parts, serverId }: Message): boolean {
  return role === 'assistant' && !parts.length && serverId === undefined;
}

/** Ensures that an assistant message has `serverId`. It uses the empty reply, if there is one. */
export function openReply(draft: Draft, serverId: string): void {
  if (draft.message(serverId)) return;
  if (draft.reply && isEmptyReply(draft.reply)) draft.updateMessage({ serverId });
  else draft.addMessage({ serverId });
}
