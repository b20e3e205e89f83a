import { EMPTY, map, pipe, type OperatorFunction } from 'rxjs';
import { collect, defineAgent, type Reply } from 'turnstream';
import type { RuntimeConversationEvent } from './events';
import { INITIAL_EXTRA, type RuntimeExtra } from './extra';
import { getContent, getMessageRef } from './parts';
import { reduce } from './reduce';
import type { RuntimeArtifact, RuntimeFile, RuntimeReference, RuntimeUsage } from './wire';

/** A finished reply, in the server's wire format. */
export interface AssistantMessage {
  readonly message: {
    readonly messageRef: string | undefined;
    readonly role: 'assistant';
    readonly content: string;
  };
  readonly usage: RuntimeUsage | undefined;
  readonly references: readonly RuntimeReference[];
  readonly files: readonly RuntimeFile[];
  readonly artifacts: readonly RuntimeArtifact[];
}

/**
 * Emits the turn's final message once, with the references, files and artifacts of the whole turn.
 * Like `collect`, it fails if the turn did, with the partial reply in `error.partial`.
 */
export function collectAssistantMessage(): OperatorFunction<
  RuntimeConversationEvent,
  AssistantMessage
> {
  const reducerAgent = defineAgent({
    history: 'server',
    extra: INITIAL_EXTRA,
    reduce,
    run: () => EMPTY,
  });
  return pipe(
    collect<RuntimeConversationEvent, RuntimeExtra>(reducerAgent),
    map(toAssistantMessage),
  );
}

function toAssistantMessage({ messages, extra }: Reply<RuntimeExtra>): AssistantMessage {
  const lastMessage = messages.at(-1);
  const getNativeParts = (type: 'source' | 'file'): Readonly<Record<string, unknown>>[] =>
    messages.flatMap(({ parts }) =>
      parts.flatMap((part) => (part.type === type && part.native ? [part.native] : [])),
    );
  return {
    message: {
      messageRef: lastMessage && getMessageRef(lastMessage),
      role: 'assistant',
      content: lastMessage ? getContent(lastMessage) : '',
    },
    usage: lastMessage?.metadata?.['usage'] as RuntimeUsage | undefined,
    references: getNativeParts('source'),
    files: getNativeParts('file'),
    artifacts: extra.artifacts,
  };
}
