import type { LangGraphMessage } from './wire';

const ID_SUFFIX = ':no-result';

/** Answers the calls that a stopped turn left open, because providers reject a history with one. */
export function createMissingResults(messages: readonly LangGraphMessage[]): LangGraphMessage[] {
  const index = messages.findLastIndex(({ type }) => type !== 'tool');
  const answeredIds = new Set(messages.slice(index + 1).map((message) => message.tool_call_id));
  const { id: messageId, tool_calls: calls } = messages[index] ?? {};
  return (calls ?? []).flatMap(({ id }) =>
    id && !answeredIds.has(id)
      ? {
          type: 'tool',
          id: `${messageId}:${id}${ID_SUFFIX}`,
          tool_call_id: id,
          status: 'error',
          content: 'The turn ended before this call had a result. It may have taken effect.',
        }
      : [],
  );
}

/** Whether `message` is from {@link createMissingResults}, and so reports no outcome. */
export function isMissingResult({ id }: LangGraphMessage): boolean {
  return !!id?.endsWith(ID_SUFFIX);
}
