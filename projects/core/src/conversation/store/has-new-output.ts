import type { Message } from '../../model/message';
import { getToolCalls, hasResult } from '../../model/messages';
import type { TurnRecord } from '../../model/turn-record';

/** Whether `reply` shows more than it did before the turn's latest request. */
export function hasNewOutput(reply: readonly Message[], { checkpoint }: TurnRecord): boolean {
  return countOutput(reply) > countOutput(checkpoint?.reply ?? []);
}

/** Counts what the user could lose: each part that shows something, and each result. */
function countOutput(messages: readonly Message[]): number {
  const parts = messages.flatMap((message) => (message.role === 'assistant' ? message.parts : []));
  const results = getToolCalls(messages).filter(hasResult);
  return parts.filter((part) => !('text' in part) || part.text).length + results.length;
}
