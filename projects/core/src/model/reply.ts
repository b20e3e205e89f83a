import { compact } from '../util/omit';
import type { ConversationState } from './conversation-state';
import type { FinishReason, Message, Usage } from './message';
import { textOf } from './messages';
import type { UserRequest } from './request';

/** The agent's response in one turn. */
export interface Reply<Extra extends object = object> {
  readonly text: string;
  readonly messages: readonly Message[];
  /** The sum over `messages`, or `undefined` if none reports usage. */
  readonly usage: Usage | undefined;
  /** That of the last message. */
  readonly finishReason?: FinishReason;
  /** The requests that await the user's answer. */
  readonly requests: readonly UserRequest[];
  readonly extra: Extra;
}

export function toReply<Extra extends object>(
  messages: readonly Message[],
  { requests, extra }: Pick<ConversationState<Extra>, 'requests' | 'extra'>,
): Reply<Extra> {
  const usage = sumUsage(messages.map((message) => message.usage));
  const reasonField = compact({ finishReason: messages.at(-1)?.finishReason });
  return { text: textOf(messages), messages, usage, requests, extra, ...reasonField };
}

/** Sums token counts. Returns `undefined` if `usages` contains none. */
export function sumUsage(usages: readonly (Usage | undefined)[]): Usage | undefined {
  let sum: Record<string, number> | undefined;
  for (const [name, count] of usages.flatMap((usage) => Object.entries(usage ?? {}))) {
    if (typeof count === 'number') (sum ??= {})[name] = (sum[name] ?? 0) + count;
  }
  return sum;
}
