import { Client } from '@langchain/langgraph-sdk';
import { MessageTupleManager } from '@langchain/langgraph-sdk/ui';
import { langGraph } from 'turnstream/langgraph';
import { ENDPOINT, toSseFrame, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

const RUN_ID = '0b7e6c1e-52a4-4f0c-9a57-3d1f8c2b6e90';
const METADATA = { tags: [], langgraph_step: 1, langgraph_node: 'model', run_id: RUN_ID };

const createMessage = (content: string): object => ({
  type: 'ai',
  id: `run-${RUN_ID}`,
  content,
  additional_kwargs: {},
  response_metadata: {},
  tool_calls: [],
  tool_call_chunks: [],
  invalid_tool_calls: [],
});

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  createFrames({ deltas }) {
    const events: (readonly [name: string, data: unknown])[] = [
      ['metadata', { run_id: RUN_ID, attempt: 1 }],
      ...deltas.map((delta) => ['messages', [createMessage(delta), METADATA]] as const),
      ['end', { run_id: RUN_ID, status: 'success' }],
    ];
    return events.map(([name, data], index) => toSseFrame(data, `id: ${index}\nevent: ${name}\n`));
  },
  getJsonResponse(url, { history }) {
    if (url.includes('/runs?') || url.endsWith('/history')) return [];
    if (!url.endsWith('/state')) return undefined;
    const messages = history.map(({ id, role, content }) => ({
      type: role === 'user' ? 'human' : 'ai',
      id,
      content,
    }));
    return messages.length ? { values: { messages }, checkpoint: { checkpoint_id: 'head' } } : {};
  },
  extractText: (data: { 0?: { content: string } }) => data[0]?.content,
  turnstream: (fixture) =>
    runConversation(langGraph({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
  competitors: {
    /** `MessageTupleManager` is what the SDK's own hooks join the fragments with. */
    async '@langchain/langgraph-sdk'({ fetch, history }) {
      const client = new Client({ apiUrl: ENDPOINT, apiKey: null, callerOptions: { fetch } });
      if (history.length) await client.threads.getState(RUN_ID);
      const tuples = new MessageTupleManager();
      let id: string | null = null;
      for await (const { event, data } of client.runs.stream(RUN_ID, 'agent', {
        input: { messages: [{ type: 'human', content: 'Hi' }] },
        streamMode: ['messages-tuple'],
      })) {
        if (event === 'messages') id = tuples.add(data[0], data[1]);
      }
      return tuples.get(id)?.chunk?.text ?? '';
    },
  },
};
