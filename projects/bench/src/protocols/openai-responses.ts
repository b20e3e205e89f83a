import OpenAI from 'openai';
import { openAIResponses } from 'turnstream/openai-responses';
import { ENDPOINT, toSseFrame, type FixtureOptions, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

type WireEvent = readonly [name: string, fields: object];

const RESPONSE = {
  id: 'resp_9f8Zr2KpQ1',
  object: 'response',
  created_at: 1_798_900_000,
  model: 'model',
};
const ITEM_ID = 'item_9f8Zr2KpQ1';

function createEvents({ deltas, isToolInput }: FixtureOptions): WireEvent[] {
  const createPart = (text: string): object => ({ type: 'output_text', text, annotations: [] });
  const createItem = (text: string): object =>
    isToolInput
      ? { type: 'function_call', id: ITEM_ID, call_id: 'call_1', name: 'write', arguments: text }
      : {
          type: 'message',
          id: ITEM_ID,
          role: 'assistant',
          content: text ? [createPart(text)] : [],
        };
  const position = { item_id: ITEM_ID, output_index: 0, ...(!isToolInput && { content_index: 0 }) };
  const partEvents: WireEvent[] = [['content_part.added', { ...position, part: createPart('') }]];
  const deltaName = isToolInput ? 'function_call_arguments.delta' : 'output_text.delta';
  const item = createItem(deltas.join(''));
  return [
    ['created', { response: { ...RESPONSE, status: 'in_progress', output: [] } }],
    ['output_item.added', { output_index: 0, item: createItem('') }],
    ...(isToolInput ? [] : partEvents),
    ...deltas.map((delta): WireEvent => [deltaName, { ...position, delta }]),
    ['output_item.done', { output_index: 0, item }],
    ['completed', { response: { ...RESPONSE, status: 'completed', output: [item] } }],
  ];
}

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  canStreamToolInput: true,
  createFrames: (options) =>
    createEvents(options).map(([name, fields], index) =>
      toSseFrame(
        { type: `response.${name}`, sequence_number: index, ...fields },
        `event: response.${name}\n`,
      ),
    ),
  extractText: ({ delta }: { delta?: string }) => delta,
  turnstream: (fixture) =>
    runConversation(
      openAIResponses({ endpoint: ENDPOINT, model: 'model', fetch: fixture.fetch }),
      fixture,
    ),
  competitors: {
    async openai({ fetch, history }) {
      const input = [
        ...history.map(({ role, content }) => ({ role, content })),
        { role: 'user' as const, content: 'Hi' },
      ];
      const client = new OpenAI({ apiKey: 'none', baseURL: ENDPOINT, fetch });
      let latestText = '';
      await client.responses
        .stream({ model: 'model', input })
        .on('response.output_text.delta', ({ snapshot }) => (latestText = snapshot))
        .done();
      return latestText;
    },
  },
};
