import assert from 'node:assert/strict';
import { after, afterEach, before, describe, it } from 'node:test';
import { LLMock } from '@copilotkit/aimock';
import OpenAI from 'openai';
import { firstValueFrom } from 'rxjs';
import {
  collect,
  defineTool,
  getToolCalls,
  openConversation,
  toolbox,
  type Fetch,
} from 'turnstream';
import { openAIResponses } from 'turnstream/openai-responses';
import { scriptedAgent } from 'turnstream/testing';
import { getRejection } from '../../core/test/helpers.ts';

const TEXT = 'Grüß dich, 世界! This reply comes in many chunks.';
const MODEL = 'gpt-5';
const CALL = { id: 'call_a', name: 'find', arguments: '{"city":"Zürich","days":[1,2]}' };

/** Asserts that both clients read the same reply, and returns the openai client's summary of it. */
async function assertSameReply(baseURL: string, fetch?: Fetch) {
  const agent = openAIResponses({ endpoint: `${baseURL}/responses`, model: MODEL, fetch });
  const reply = await firstValueFrom(
    agent.turn([{ role: 'user', content: 'Hi' }]).pipe(collect(agent)),
  );
  const parts = reply.messages.flatMap((message) => message.parts);

  const client = new OpenAI({ baseURL, apiKey: 'none', fetch: fetch as typeof globalThis.fetch });
  const { output, usage } = await client.responses
    .stream({ model: MODEL, input: 'Hi' })
    .finalResponse();
  const texts = output
    .flatMap((item) => (item.type === 'message' ? item.content : []))
    .filter((content) => content.type === 'output_text');
  const expected = {
    text: texts.map(({ text }) => text).join(''),
    reasoning: output.flatMap((item) =>
      item.type === 'reasoning' ? item.summary.map(({ text }) => text) : [],
    ),
    urls: texts.flatMap(({ annotations }) =>
      annotations.flatMap((entry) => ('url' in entry ? entry.url : [])),
    ),
    calls: output.flatMap((item) =>
      item.type === 'function_call' ? [[item.name, item.arguments]] : [],
    ),
    outputTokens: usage?.output_tokens,
  };
  const actual = {
    text: reply.text,
    reasoning: parts.flatMap((part) => (part.type === 'reasoning' ? part.text : [])),
    urls: parts.flatMap((part) => (part.type === 'source' ? part.url : [])),
    calls: getToolCalls(reply.messages)
      .filter(({ status }) => status === 'queued')
      .map(({ name, inputText }) => [name, inputText]),
    outputTokens: reply.usage?.outputTokens,
  };
  assert.deepEqual(actual, expected);
  return expected;
}

describe('openAIResponses against aimock', () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 5 });
  const openChat = (execute: () => unknown = () => 'found') =>
    openConversation(openAIResponses({ endpoint: `${mock.url}/v1/responses`, model: MODEL }), {
      tools: toolbox([defineTool({ name: 'find', description: '', readOnly: true, execute })]),
    });
  before(() => mock.start());
  afterEach(() => void mock.clearFixtures());
  after(() => mock.stop());

  it('reads the same text, reasoning and citations as the openai client', async () => {
    const citations = [{ url: 'https://example.com/', title: 'Example' }];
    mock.onMessage('Hi', { content: TEXT, reasoning: 'Let me think.', citations });
    const { text, reasoning, urls } = await assertSameReply(`${mock.url}/v1`);
    assert.deepEqual([text, reasoning, urls], [TEXT, ['Let me think.'], ['https://example.com/']]);
  });

  it('reads the same calls as the openai client', async () => {
    mock.onMessage('Hi', { content: TEXT, toolCalls: [CALL, { name: 'clock', arguments: '{}' }] });
    const { calls } = await assertSameReply(`${mock.url}/v1`);
    assert.deepEqual(calls, [
      [CALL.name, CALL.arguments],
      ['clock', '{}'],
    ]);
  });

  it('shows a web search as a finished tool call', async () => {
    mock.onMessage('Hi', { content: TEXT, webSearches: ['weather'] });
    const [call] = getToolCalls((await openChat().send('Hi')).messages);
    assert.deepEqual([call?.name, call?.status], ['web_search', 'success']);
  });

  it('runs a client-side tool, and sends its output', async () => {
    mock.onToolResult(CALL.id, { content: TEXT });
    mock.onMessage('Hi', { toolCalls: [CALL] });
    const { text, messages } = await openChat().send('Hi');
    assert.deepEqual([text, getToolCalls(messages)[0]?.output], [TEXT, 'found']);
    assert.match(JSON.stringify(mock.getLastRequest()?.body), /"found"/);
  });

  // For this fixture, aimock sends the status `incomplete` without `incomplete_details`.
  it('reports an incomplete response, and runs no tool', async (t) => {
    mock.onMessage('Hi', { content: TEXT, toolCalls: [CALL], finishReason: 'length' });
    const execute = t.mock.fn();
    const { text, finishReason, messages } = await openChat(execute).send('Hi');
    assert.equal(execute.mock.callCount(), 0);
    assert.deepEqual(
      [text, finishReason, getToolCalls(messages)[0]?.status],
      [TEXT, 'other', 'cancelled'],
    );
  });

  it('reports a truncated stream', async () => {
    mock.onMessage('Hi', { content: TEXT }, { truncateAfterChunks: 8, latency: 2 });
    const { code, partial } = await getRejection(openChat().send('Hi'));
    assert.equal(code, 'stream_interrupted');
    assert.ok(partial?.text && TEXT.startsWith(partial.text));
  });

  it("reports a 400 with the server's code", async () => {
    mock.nextRequestError(400, { message: 'Too long', code: 'context_length_exceeded' });
    const { code, serverCode } = await getRejection(openChat().send('Hi'));
    assert.deepEqual([code, serverCode], ['invalid_request', 'context_length_exceeded']);
  });
});

it('the openai client reads the same reply from scriptedAgent', async () => {
  const fetch = scriptedAgent({
    script: () => [
      { type: 'reasoning', delta: 'Hm' },
      'Hel',
      'lo',
      { type: 'source', title: 'Example', url: 'https://example.com/' },
      { type: 'call', name: 'find', input: { text: TEXT } },
    ],
  });
  const { text, reasoning, urls, calls } = await assertSameReply(
    'http://localhost/openai-responses',
    fetch,
  );
  assert.deepEqual(
    [text, reasoning, urls, calls],
    ['Hello', ['Hm'], ['https://example.com/'], [['find', JSON.stringify({ text: TEXT })]]],
  );
});
