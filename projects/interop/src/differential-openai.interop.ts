/* Gives the same streams to turnstream and to the `openai` client's `runTools`. */
import { describe, it } from 'node:test';
import OpenAI from 'openai';
import { isStreamError, openConversation, textOf, toolbox } from 'turnstream';
import { openAICompatible } from 'turnstream/bridge';
import {
  assertDifferences,
  createRecordingTool,
  type Observation,
  type Scenario,
} from './differential.ts';
import { createSseServer } from './sse-server.ts';

const createChunk = (delta: object, finish_reason: string | null = null) => ({
  id: 'c',
  choices: [{ index: 0, delta: { role: 'assistant', ...delta }, finish_reason }],
});
const createCall = (id: string, input: string) => ({
  id,
  type: 'function',
  function: { name: 'look', arguments: input },
});
const createCallChunk = (index: number, input: string) =>
  createChunk({ tool_calls: [{ index, ...createCall(`c${index}`, input) }] });
const createEnd = (reason: string) => [createChunk({}, reason), '[DONE]'];

const HEL = createChunk({ content: 'Hel' });
const CALL = createCallChunk(0, '{"n":1}');
const REPLY = { role: 'assistant', content: 'Hel' };
const PLACEHOLDER = { role: 'assistant', content: '[No text reply]' };
const CALL_REPLY = { role: 'assistant', tool_calls: [createCall('c0', '{"n":1}')] };
const ANSWERED_CALL = [CALL_REPLY, { role: 'tool', tool_call_id: 'c0', content: 'seen' }];
const createCancelledCall = (reason: string) => [
  { role: 'assistant', tool_calls: [createCall('c0', '{}')] },
  { role: 'tool', tool_call_id: 'c0', content: `Error: ${reason}` },
  PLACEHOLDER,
];
const KEPT_TEXT = { text: 'Hel', nextRequest: [REPLY] };

/** Each difference is listed in docs/bridge.md. */
const SCENARIOS: Readonly<Record<string, Scenario>> = {
  text: { frames: [HEL, createChunk({ content: 'lo' }), ...createEnd('stop')] },
  'no [DONE]': { frames: [HEL, createChunk({}, 'stop')] },
  'the reason eos': { frames: [HEL, ...createEnd('eos')] },
  'a call': { frames: [HEL, CALL, ...createEnd('tool_calls')] },
  'interleaved calls': {
    frames: [
      createCallChunk(0, '{"n"'),
      createCallChunk(1, '{"n":2}'),
      createCallChunk(0, ':1}'),
      ...createEnd('stop'),
    ],
  },
  'the reason length': {
    frames: [HEL, ...createEnd('length')],
    differences: { ...KEPT_TEXT, outcome: 'complete' },
  },
  'a disconnect': { frames: [HEL], differences: KEPT_TEXT },
  'an error frame': { frames: [HEL, { error: { message: 'No' } }], differences: KEPT_TEXT },
  'no finish reason': {
    frames: [HEL, '[DONE]'],
    differences: { ...KEPT_TEXT, outcome: 'complete' },
  },
  'a call without a finish reason': {
    frames: [CALL, '[DONE]'],
    differences: { nextRequest: createCancelledCall('The turn ended before the tool ran.') },
  },
  'the reason network_error': {
    frames: [HEL, ...createEnd('network_error')],
    differences: { outcome: 'failed' },
  },
  'a call before an unknown reason': {
    frames: [CALL, ...createEnd('unspecified')],
    differences: {
      calls: [],
      nextRequest: createCancelledCall('The tool call was truncated and did not run.'),
    },
  },
  'repeated arguments': {
    frames: [CALL, CALL, ...createEnd('tool_calls')],
    differences: { calls: [{ n: 1 }], nextRequest: ANSWERED_CALL },
  },
  'a think tag': {
    frames: [createChunk({ content: '<think>Hm</think>' }), HEL, ...createEnd('stop')],
    differences: KEPT_TEXT,
  },
  'an empty reply': { frames: createEnd('stop'), differences: { nextRequest: [PLACEHOLDER] } },
};

function createServer(frames: readonly unknown[]) {
  const fetch = createSseServer(frames, [createChunk({ content: 'OK' }), ...createEnd('stop')]);
  const getNextRequest = (): unknown[] => {
    // The client also returns null and parsed fields of its own.
    const { messages } = JSON.parse(fetch.requests[1]?.body ?? '', (key, value: unknown) =>
      key.startsWith('parsed') || (Array.isArray(value) && !value.length)
        ? undefined
        : (value ?? undefined),
    ) as { messages: { role: string }[] };
    return messages.filter(({ role }) => role !== 'user');
  };
  return { fetch, getNextRequest };
}

async function observeTurnstream(frames: readonly unknown[]): Promise<Observation> {
  const { fetch, getNextRequest } = createServer(frames);
  const { tool, calls } = createRecordingTool();
  const agent = openAICompatible({ endpoint: '/chat', fetch, toolPrompt: '' });
  const chat = openConversation(agent, { tools: toolbox([tool]) });
  const result = await chat.send('A').catch((error: unknown) => error);
  const text = textOf(chat.state.messages[1] ?? []);
  await chat.send('B');
  return {
    text,
    calls,
    outcome: isStreamError(result) ? 'failed' : 'complete',
    nextRequest: getNextRequest(),
  };
}

async function observeOfficialClient(frames: readonly unknown[]): Promise<Observation> {
  const { fetch, getNextRequest } = createServer(frames);
  const calls: unknown[] = [];
  const client = new OpenAI({ apiKey: 'none', baseURL: 'http://localhost', fetch, maxRetries: 0 });
  const look = {
    name: 'look',
    description: 'Looks.',
    parameters: {},
    parse: (text: string) => JSON.parse(text) as object,
    function: (input: object) => (calls.push(input), 'seen'),
  };
  const runTurn = (history: OpenAI.ChatCompletionMessageParam[], content: string) =>
    client.chat.completions.runTools({
      model: 'm',
      stream: true,
      messages: [...history, { role: 'user', content }],
      tools: [{ type: 'function', function: look }],
    });
  const runner = runTurn([], 'A');
  const outcome = await runner.done().then(
    () => 'complete' as const,
    () => 'failed' as const,
  );
  await runTurn(runner.messages, 'B').done();
  const content = runner.messages[1]?.content;
  return {
    text: typeof content === 'string' ? content : '',
    calls,
    outcome,
    nextRequest: getNextRequest(),
  };
}

describe('openAICompatible and the openai client', () => {
  for (const [name, { frames, differences }] of Object.entries(SCENARIOS)) {
    it(`${differences ? 'differ deliberately' : 'agree'} for ${name}`, async () => {
      assertDifferences(
        await observeTurnstream(frames),
        await observeOfficialClient(frames),
        differences,
      );
    });
  }
});
