/* Gives the same streams to us and to `@ag-ui/client`. docs/ag-ui.md lists each difference. */
import { HttpAgent } from '@ag-ui/client';
import assert from 'node:assert/strict';
import { it, type TestContext } from 'node:test';
import { getToolCalls, isStreamError, openConversation } from 'turnstream';
import { agUi, type RunAgentInput } from 'turnstream/ag-ui';
import { sseFrame } from 'turnstream/testing';
import { startLoopbackServer } from '../../core/test/loopback.ts';
import {
  RUN_FINISHED,
  RUN_STARTED,
  createResultEvent,
  createTextEvents,
  createToolCallEvents,
  type WireEvent,
} from './ag-ui-events.ts';
import { assertDifferences } from './differential.ts';

interface RunObservation {
  readonly texts: readonly unknown[];
  readonly calls: readonly string[];
  readonly outcome: string;
  /** The next request's messages, between its two user messages. */
  readonly history: readonly unknown[];
}

const RUN_ERROR = { type: 'RUN_ERROR', message: 'Down' };
const IMAGE = { type: 'image', source: { type: 'data', value: 'AA==', mimeType: 'image/png' } };
const TEXT = createTextEvents('m', 'Hello');
const CALL = createToolCallEvents('c', 'look');
const createRun = (...events: WireEvent[]): WireEvent[] => [RUN_STARTED, ...events, RUN_FINISHED];

const EQUAL_STREAMS: Record<string, WireEvent[]> = {
  text: createRun(...TEXT),
  'two messages': createRun(...TEXT, ...createTextEvents('n', 'Grüß 👋🏽')),
  'interleaved messages': createRun(
    ...TEXT.flatMap((event, index) => [event, createTextEvents('n', 'World')[index]!]),
  ),
  chunks: createRun(
    { type: 'REASONING_MESSAGE_CHUNK', messageId: 'r', delta: 'Hm.' },
    { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'Hel' },
    { type: 'TEXT_MESSAGE_CHUNK', delta: 'lo' },
  ),
  'a call and its result': createRun(...CALL, createResultEvent('c'), ...TEXT),
  'parallel calls of one message': createRun(
    ...TEXT,
    ...['c', 'd'].flatMap((id) => createToolCallEvents(id, 'look', { parentMessageId: 'm' })),
    ...['c', 'd'].map(createResultEvent),
  ),
  'an image in a result': createRun(...CALL, {
    ...createResultEvent('c'),
    content: [{ type: 'text', text: 'A chart' }, IMAGE],
  }),
  'an unknown event': createRun({ type: 'NEWER' }, ...TEXT),
  'two runs': [...createRun(...TEXT), ...createRun(...createTextEvents('n', 'More'))],
  'an error after text': [RUN_STARTED, ...TEXT, RUN_ERROR],
  'an error inside text': [RUN_STARTED, ...TEXT.slice(0, 2), RUN_ERROR],
  'a run after an error': [RUN_STARTED, RUN_ERROR, ...createRun(...TEXT)],
  'a run after an error as the first event': [RUN_ERROR, ...createRun(...TEXT)],
  'a run after text and an error': [
    RUN_STARTED,
    ...TEXT,
    RUN_ERROR,
    ...createRun(...createTextEvents('n', 'More')),
  ],
  'an error after a run': [...createRun(...TEXT), RUN_STARTED, RUN_ERROR],
  'RUN_FINISHED after an error': [RUN_STARTED, ...TEXT, RUN_ERROR, RUN_FINISHED],
  'a cancelled run': [RUN_STARTED, ...TEXT, { ...RUN_FINISHED, outcome: { type: 'cancelled' } }],
};

const TEXT_MESSAGE = { id: 'm', role: 'assistant', content: 'Hello' };
const createCallMessage = (input: string) => ({
  id: 'c',
  role: 'assistant',
  toolCalls: [{ id: 'c', type: 'function', function: { name: 'look', arguments: input } }],
});
const createResultMessage = (id: string, content: string) => ({
  id,
  role: 'tool',
  toolCallId: 'c',
  content,
});

/** Each stream, with the fields in which we differ. */
const DIFFERENT_STREAMS: Record<string, [WireEvent[], Partial<RunObservation>]> = {
  'a truncated run': [[RUN_STARTED, ...TEXT], { outcome: 'interrupted' }],
  'an error with no output': [
    [RUN_STARTED, RUN_ERROR],
    { history: [{ id: 'no-reply', role: 'assistant', content: '[No text reply]' }] },
  ],
  'text without a start': [
    createRun(...TEXT.slice(1)),
    { outcome: 'complete', texts: ['Hello'], history: [TEXT_MESSAGE] },
  ],
  'text without an end': [createRun(...TEXT.slice(0, 2)), { outcome: 'complete' }],
  'a call without a result': [
    createRun(...CALL),
    {
      history: [
        createCallMessage('{"n": 1}'),
        createResultMessage('c-result', 'No result was reported.'),
      ],
    },
  ],
  'an error inside arguments': [
    [RUN_STARTED, ...TEXT, ...CALL.slice(0, 2), RUN_ERROR],
    { history: [TEXT_MESSAGE] },
  ],
  'arguments that are not JSON': [
    createRun(...CALL.toSpliced(2, 1), createResultEvent('c')),
    { history: [createCallMessage('{}'), createResultMessage('c-r', 'ok')] },
  ],
};

/** Serves `events`, and then an empty run. */
async function startServer(t: TestContext, events: readonly WireEvent[]) {
  const inputs: RunAgentInput[] = [];
  const { origin, close } = await startLoopbackServer(async (request) => {
    inputs.push((await request.json()) as RunAgentInput);
    const frames = (inputs.length === 1 ? events : createRun()).map((event) => sseFrame(event));
    return new Response(frames.join(''), { headers: { 'content-type': 'text/event-stream' } });
  });
  t.after(close);
  return { endpoint: origin, getHistory: () => inputs[1]?.messages.slice(1, -1) ?? [] };
}

async function observeClient(
  t: TestContext,
  events: readonly WireEvent[],
): Promise<RunObservation> {
  // The client logs each stream that it rejects.
  for (const method of ['error', 'warn'] as const) t.mock.method(console, method, () => undefined);
  const { endpoint, getHistory } = await startServer(t, events);
  const client = new HttpAgent({ url: endpoint });
  let outcome = 'complete';
  client.addMessage({ id: 'u1', role: 'user', content: 'Hi' });
  await client
    .runAgent(undefined, {
      onRunErrorEvent: () => void (outcome = 'failed'),
      onRunFinishedEvent({ event }) {
        outcome = event.outcome?.type === 'cancelled' ? 'stopped' : 'complete';
      },
    })
    .catch(() => (outcome = 'failed'));
  const replies = client.messages.filter((message) => message.role === 'assistant');
  client.addMessage({ id: 'u2', role: 'user', content: 'More' });
  await client.runAgent();
  return {
    texts: replies.flatMap(({ content }) => content || []),
    calls: replies
      .flatMap(({ toolCalls = [] }) => toolCalls)
      .map(({ id, function: call }) => `${id} ${call.name} ${call.arguments}`),
    outcome,
    history: getHistory(),
  };
}

async function observeTurnstream(
  t: TestContext,
  events: readonly WireEvent[],
): Promise<RunObservation> {
  const { endpoint, getHistory } = await startServer(t, events);
  const chat = openConversation(agUi({ endpoint }));
  const error: unknown = await chat.send('Hi').catch((thrown: unknown) => thrown);
  const outcomes: Record<string, string> = {
    aborted: 'stopped',
    stream_interrupted: 'interrupted',
  };
  const replies = chat.state.messages.filter(({ role }) => role === 'assistant');
  await chat.send('More');
  return {
    texts: replies.flatMap(({ parts }) =>
      parts.flatMap((part) => (part.type === 'text' && part.text) || []),
    ),
    calls: getToolCalls(replies).map(({ id, name, inputText }) => `${id} ${name} ${inputText}`),
    outcome: isStreamError(error) ? (outcomes[error.code] ?? 'failed') : 'complete',
    // A placeholder's id ends with the random id of the next user message.
    history: JSON.parse(
      JSON.stringify(getHistory()).replace(/no-reply-\w+/, 'no-reply'),
    ) as unknown[],
  };
}

for (const [name, events] of Object.entries(EQUAL_STREAMS)) {
  it(`equals the official client for ${name}`, async (t) => {
    assert.deepEqual(await observeTurnstream(t, events), await observeClient(t, events));
  });
}

for (const [name, [events, difference]] of Object.entries(DIFFERENT_STREAMS)) {
  it(`differs from the official client deliberately for ${name}`, async (t) => {
    const reference = await observeClient(t, events);
    assertDifferences(await observeTurnstream(t, events), reference, difference);
  });
}
