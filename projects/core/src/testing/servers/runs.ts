import { ReplaySubject, share, type MonoTypeOperatorFunction } from 'rxjs';
import { textOf, getToolCalls, type Message, type ToolPart } from 'turnstream';
import type { Prompt } from '../script';

/* Shared by the servers whose clients send the complete history and can resume a run. */

/**
 * Runs the source once, to completion even without subscribers, and replays it to each subscriber.
 */
export function shareRun<Frame>(): MonoTypeOperatorFunction<Frame> {
  return share({
    connector: () => new ReplaySubject<Frame>(),
    resetOnError: false,
    resetOnComplete: false,
    resetOnRefCountZero: false,
  });
}

/** The last user message, and the tool calls after it. */
export interface LastTurn extends Pick<Prompt, 'text' | 'files'> {
  readonly userMessage: Message | undefined;
  readonly calls: readonly ToolPart[];
}

export function getLastTurn(messages: readonly Message[]): LastTurn {
  const userMessageIndex = messages.findLastIndex(({ role }) => role === 'user');
  const userMessage = messages[userMessageIndex];
  const files = userMessage?.parts.filter((part) => part.type === 'file') ?? [];
  return {
    userMessage,
    text: textOf(userMessage ?? []),
    files: files.map(({ name, mediaType }) => name ?? mediaType),
    calls: getToolCalls(messages.slice(userMessageIndex + 1)),
  };
}
