import { getToolCalls, openConversation, type Agent, type Reply } from 'turnstream';
import { scriptedAgent, type Step } from 'turnstream/testing';
import { AGENTS } from '../../test/protocols';

async function runSteps(protocol: string, steps: readonly (Step | string)[]): Promise<Reply> {
  const fetch = scriptedAgent({ script: ({ results }) => (results.length ? [] : steps) });
  const chat = openConversation(AGENTS[protocol]?.({ endpoint: `/${protocol}`, fetch }) as Agent);
  try {
    return await chat.send('Hi');
  } finally {
    chat.close();
  }
}

const usage = { inputTokens: 7, outputTokens: 3, totalTokens: 10, cachedInputTokens: 2 };

it.each(['ai-sdk', 'ag-ui', 'durable'])('%s: a data step replaces its id', async (protocol) => {
  const { messages } = await runSteps(protocol, [
    { type: 'data', name: 'order', id: 'o1', data: { state: 'packed' } },
    { type: 'data', name: 'order', id: 'o1', data: { state: 'shipped' } },
  ]);
  expect(messages[0]?.parts).toMatchObject([
    { type: 'data', name: 'order', data: { state: 'shipped' } },
  ]);
});

it.each(['ai-sdk', 'durable'])('%s: metadata steps merge', async (protocol) => {
  const { messages } = await runSteps(protocol, [
    { type: 'metadata', metadata: { model: 'small' } },
    { type: 'metadata', metadata: { region: 'eu' } },
  ]);
  expect(messages[0]?.metadata).toMatchObject({ model: 'small', region: 'eu' });
});

it.each(['openai', 'openai-responses', 'ag-ui', 'runtime', 'durable'])(
  '%s: reports usage',
  async (protocol) => {
    expect((await runSteps(protocol, ['Hi', { type: 'usage', usage }])).usage).toEqual(usage);
  },
);

it.each(['runtime', 'durable'])('%s: sums the usage steps of a reply', async (protocol) => {
  const steps = [{ type: 'usage', usage }, 'Hi', { type: 'usage', usage }] as const;
  expect((await runSteps(protocol, [...steps])).usage).toEqual({
    inputTokens: 14,
    outputTokens: 6,
    totalTokens: 20,
    cachedInputTokens: 4,
  });
});

describe.each(['openai', 'openai-responses', 'ai-sdk'])('%s', (protocol) => {
  it.each(['stop', 'length', 'content-filter', 'other'] as const)(
    'ends with %s',
    async (reason) => {
      const reply = await runSteps(protocol, ['Hi', { type: 'finish', reason }]);
      expect(reply.finishReason).toBe(reason);
    },
  );
});

it.each(['openai', 'ag-ui', 'ai-sdk', 'openai-responses'])(
  '%s: interleaves arguments',
  async (protocol) => {
    const { messages } = await runSteps(protocol, [
      { type: 'arguments', name: 'first', delta: '{"a"' },
      { type: 'arguments', name: 'second', delta: '{ "b": 2 }' },
      { type: 'call', name: 'first', input: { a: 1 } },
      { type: 'call', name: 'second', input: { b: 2 } },
    ]);
    expect(getToolCalls(messages)).toMatchObject([
      { name: 'first', input: { a: 1 }, inputText: '{"a":1}' },
      { name: 'second', input: { b: 2 }, inputText: '{ "b": 2 }' },
    ]);
  },
);

it.each(Object.keys(AGENTS))('%s: steps without a part do not split the text', async (protocol) => {
  const { messages } = await runSteps(protocol, [
    'Hel',
    { type: 'metadata', metadata: { model: 'small' } },
    { type: 'usage', usage },
    { type: 'finish', reason: 'stop' },
    'lo',
  ]);
  expect(messages[0]?.parts).toMatchObject([{ text: 'Hello' }]);
});
