import { HttpAgent } from '@ag-ui/client';
import { ChatClient, fetchServerSentEvents } from '@tanstack/ai-client';
import { agUi } from 'turnstream/ag-ui';
import { ENDPOINT, toSseFrame, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

const RUN_IDS = { threadId: 'c', runId: 'r' };

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  canStreamToolInput: true,
  createFrames({ deltas, isToolInput, leadingEvents = [] }) {
    const [kind, deltaSuffix, idFields, startFields] = isToolInput
      ? ['TOOL_CALL', 'ARGS', { toolCallId: 'call_1' }, { toolCallName: 'write' }]
      : ['TEXT_MESSAGE', 'CONTENT', { messageId: 'reply' }, { role: 'assistant' }];
    return [
      { type: 'RUN_STARTED', ...RUN_IDS },
      ...leadingEvents,
      { type: `${kind}_START`, ...idFields, ...startFields },
      ...deltas.map((delta) => ({ type: `${kind}_${deltaSuffix}`, ...idFields, delta })),
      { type: `${kind}_END`, ...idFields },
      { type: 'RUN_FINISHED', ...RUN_IDS },
    ].map((event) => toSseFrame(event));
  },
  extractText: ({ delta }: { delta?: string }) => delta,
  turnstream: (fixture) =>
    runConversation(agUi({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
  competitors: {
    async '@ag-ui/client'({ fetch, history }) {
      const agent = new HttpAgent({
        url: ENDPOINT,
        fetch,
        initialMessages: [...history, { id: 'u', role: 'user', content: 'Hi' }],
      });
      let latestContent: unknown;
      await agent.runAgent(
        {},
        { onMessagesChanged: ({ messages }) => void (latestContent = messages.at(-1)?.content) },
      );
      return latestContent as string;
    },
    async '@tanstack/ai-client'({ fetch, history }) {
      let latestParts: readonly object[] = [];
      const client = new ChatClient({
        threadId: 'c',
        connection: fetchServerSentEvents(ENDPOINT, { fetchClient: fetch }),
        initialMessages: history.map(({ id, role, content }) => ({
          id,
          role,
          parts: [{ type: 'text', content }],
        })),
        onMessagesChange: (messages) => (latestParts = messages.at(-1)?.parts ?? []),
      });
      await client.sendMessage('Hi');
      return (latestParts[0] as { content: string }).content;
    },
  },
};
