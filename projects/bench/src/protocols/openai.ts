import OpenAI from 'openai';
import { openAICompatible } from 'turnstream/bridge';
import { ENDPOINT, toSseFrame, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

interface Delta {
  content?: string;
  tool_calls?: { function: { arguments: string } }[];
}

const createChunkFrame = (delta: object, finish_reason: string | null = null): string =>
  toSseFrame({
    id: 'chatcmpl-9f8Zr2KpQ1',
    object: 'chat.completion.chunk',
    created: 1_798_900_000,
    model: 'model',
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
const createToolCallFrame = (fields: object): string =>
  createChunkFrame({ tool_calls: [{ index: 0, ...fields }] });

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  canStreamToolInput: true,
  createFrames: ({ deltas, isToolInput }) => [
    createChunkFrame({ role: 'assistant' }),
    ...(isToolInput
      ? [
          createToolCallFrame({
            id: 'call_1',
            type: 'function',
            function: { name: 'write', arguments: '' },
          }),
        ]
      : []),
    ...deltas.map((delta) =>
      isToolInput
        ? createToolCallFrame({ function: { arguments: delta } })
        : createChunkFrame({ content: delta }),
    ),
    createChunkFrame({}, isToolInput ? 'tool_calls' : 'stop'),
    toSseFrame('[DONE]'),
  ],
  extractText: ({ choices: [{ delta }] }: { choices: [{ delta: Delta }] }) =>
    delta.content ?? delta.tool_calls?.[0]?.function.arguments,
  turnstream: (fixture) =>
    runConversation(
      openAICompatible({ endpoint: ENDPOINT, model: 'model', fetch: fixture.fetch }),
      fixture,
    ),
  competitors: {
    async openai({ fetch, history }) {
      const messages = [
        ...history.map(({ role, content }) => ({ role, content })),
        { role: 'user' as const, content: 'Hi' },
      ];
      const stream = new OpenAI({
        apiKey: 'none',
        baseURL: ENDPOINT,
        fetch,
      }).chat.completions.stream({ model: 'model', messages });
      let latestText = '';
      await stream.on('content', (_delta, snapshot) => (latestText = snapshot)).done();
      return latestText;
    },
  },
};
