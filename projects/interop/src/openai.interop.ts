import assert from 'node:assert/strict';
import { after, afterEach, before, describe, it } from 'node:test';
import { LLMock } from '@copilotkit/aimock';
import OpenAI from 'openai';
import { firstValueFrom } from 'rxjs';
import { collect, defineTool, openConversation, getToolCalls, toolbox } from 'turnstream';
import { createAgentBridge, openAICompatible, type OpenAIAgent } from 'turnstream/bridge';
import { scriptedAgent } from 'turnstream/testing';
import * as v from 'valibot';
import { z } from 'zod';
import { getRejection } from '../../core/test/helpers.ts';

const TEXT = 'Grüß dich, 世界! This reply comes in many chunks.';

/** Returns `[id, name, arguments]` for each function call. */
const summarizeToolCalls = ({ tool_calls = [] }: OpenAI.ChatCompletionMessage) =>
  tool_calls
    .filter((call) => call.type === 'function')
    .map(({ id, function: call }) => [id, call.name, call.arguments]);

describe('openAICompatible against aimock', () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 5 });
  const createAgent = (body = {}): OpenAIAgent =>
    openAICompatible({ endpoint: `${mock.url}/v1/chat/completions`, model: 'deepseek-r1', body });
  before(() => mock.start());
  afterEach(() => void mock.clearFixtures());
  after(() => mock.stop());

  for (const stream of [true, false]) {
    it(`parses the same reply as the openai client, with stream: ${stream}`, async () => {
      const toolCalls = [
        { id: 'call_a', name: 'find', arguments: '{"city":"Zürich","days":[1,2]}' },
        { id: 'call_b', name: 'clock', arguments: '{}' },
      ];
      mock.onMessage('Hi', { content: TEXT, toolCalls });
      const messages = [{ role: 'user' as const, content: 'Hi' }];
      const agent = createAgent(stream ? {} : { stream, stream_options: undefined });
      const reply = await firstValueFrom(agent.turn(messages).pipe(collect(agent)));

      const client = new OpenAI({ baseURL: `${mock.url}/v1`, apiKey: 'none' });
      const request = { model: 'deepseek-r1', messages, stream_options: { include_usage: true } };
      const completion = await client.chat.completions.stream(request).finalChatCompletion();
      const { message, finish_reason } = completion.choices[0]!;
      assert.deepEqual([message.content, message.tool_calls?.length], [TEXT, 2]);
      assert.ok(completion.usage?.total_tokens);
      assert.equal(reply.text, message.content);
      assert.equal(reply.extra.finishReason, finish_reason);
      assert.equal(reply.usage?.totalTokens, completion.usage.total_tokens);
      assert.deepEqual(
        getToolCalls(reply.messages).map(({ id, name, inputText }) => [id, name, inputText]),
        summarizeToolCalls(message),
      );
    });
  }

  it('separates reasoning from text', async () => {
    mock.onMessage('Hi', { content: TEXT, reasoning: 'Let me think.' });
    const { messages } = await openConversation(createAgent()).send('Hi');
    assert.deepEqual(messages[0]?.parts, [
      { type: 'reasoning', text: 'Let me think.' },
      { type: 'text', text: TEXT },
    ]);
  });

  it('runs a Zod tool and a Valibot tool through the bridge, with confirmation', async () => {
    mock.onToolResult('call_b', { content: 'Renamed.' });
    mock.onMessage('Rename', {
      toolCalls: [
        { id: 'call_a', name: 'find', arguments: '{"name":"Old"}' },
        { id: 'call_b', name: 'rename', arguments: '{"id":7}' },
      ],
    });
    const log: unknown[] = [];
    const findTool = defineTool({
      name: 'find',
      description: 'Finds a project.',
      inputSchema: z.object({ name: z.string() }),
      readOnly: true,
      execute: ({ name }) => log.push(name),
    });
    const renameTool = defineTool({
      name: 'rename',
      description: 'Renames a project.',
      inputSchema: v.object({ id: v.number() }),
      jsonSchema: { type: 'object', properties: { id: { type: 'number' } } },
      execute: ({ id }) => log.push(id),
    });
    const bridge = createAgentBridge({ source: [findTool, renameTool], model: createAgent() });
    bridge.subscribe(({ confirmation }) => {
      if (!confirmation) return;
      log.push('confirmation');
      bridge.confirm(confirmation.id, true);
    });
    await bridge.send('Rename it');
    assert.deepEqual(log, ['Old', 'confirmation', 7]);
    assert.equal(bridge.getState().messages.at(-1)?.content, 'Renamed.');
  });

  it('runs no tool from a truncated stream', async (t) => {
    const toolCalls = [{ name: 'find', arguments: '{}' }];
    mock.onMessage('Hi', { content: TEXT, toolCalls }, { truncateAfterChunks: 14, latency: 2 });
    const execute = t.mock.fn();
    const tools = toolbox([defineTool({ name: 'find', description: '', readOnly: true, execute })]);
    const chat = openConversation(createAgent(), { tools });
    const { code, partial } = await getRejection(chat.send('Hi'));
    assert.deepEqual([code, partial?.text], ['stream_interrupted', TEXT]);
    assert.equal(execute.mock.callCount(), 0);
    assert.equal(getToolCalls(chat.state.messages)[0]?.status, 'cancelled');
  });

  it("reports a 400 with the server's code and message, and retries", async () => {
    mock.onMessage('Hi', { content: TEXT });
    mock.nextRequestError(400, { message: 'Too long', code: 'context_length_exceeded' });
    const chat = openConversation(createAgent());
    await assert.rejects(chat.send('Hi'), {
      code: 'invalid_request',
      serverCode: 'context_length_exceeded',
      message: /Too long/,
    });
    assert.equal((await chat.retry())?.text, TEXT);
  });
});

it('the openai client parses the response of scriptedAgent', async () => {
  const fetch = scriptedAgent({
    script: () => ['Hel', 'lo', { type: 'call', name: 'a', input: { text: TEXT } }],
  });
  const client = new OpenAI({ baseURL: 'http://localhost/openai', apiKey: 'none', fetch });
  const message = await client.chat.completions
    .stream({ model: 'scripted', messages: [{ role: 'user', content: 'Hi' }] })
    .finalMessage();
  assert.equal(message.content, 'Hello');
  assert.deepEqual(summarizeToolCalls(message)[0]?.slice(1), ['a', JSON.stringify({ text: TEXT })]);
});
