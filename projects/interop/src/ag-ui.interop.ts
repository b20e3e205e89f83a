import { HttpAgent } from '@ag-ui/client';
import { EventType, type BaseEvent } from '@ag-ui/core';
import { EventSchemas, RunAgentInputSchema } from '@ag-ui/core/schemas';
import { EventEncoder } from '@ag-ui/encoder';
import { AGUIMock } from '@copilotkit/aimock/agui';
import assert from 'node:assert/strict';
import { it, type TestContext } from 'node:test';
import { defineTool, openConversation, getToolCalls, toolbox } from 'turnstream';
import { agUi, toAgUiMessages, type RunAgentInput } from 'turnstream/ag-ui';
import { scriptedAgent, type Step } from 'turnstream/testing';
import { getRejection, waitUntil } from '../../core/test/helpers.ts';
import { startLoopbackServer } from '../../core/test/loopback.ts';
import {
  RUN_FINISHED,
  RUN_STARTED,
  createResultEvent,
  createTextEvents,
  createToolCallEvents,
  type WireEvent,
} from './ag-ui-events.ts';

const createEncryptedValueEvent = (subtype: string, entityId: string): WireEvent => ({
  type: 'REASONING_ENCRYPTED_VALUE',
  subtype,
  entityId,
  encryptedValue: `encrypted-${entityId}`,
});

const PLAN = { messageId: 'plan', activityType: 'plan' };
const ALL_EVENTS: WireEvent[] = [
  RUN_STARTED,
  { type: 'MESSAGES_SNAPSHOT', messages: [{ id: 'u', role: 'user', content: 'Hi' }] },
  { type: 'STEP_STARTED', stepName: 'think' },
  { type: 'REASONING_START', messageId: 'span' },
  { type: 'REASONING_MESSAGE_START', messageId: 'r1', role: 'reasoning' },
  { type: 'REASONING_MESSAGE_CONTENT', messageId: 'r1', delta: 'Hm.' },
  { type: 'REASONING_MESSAGE_END', messageId: 'r1' },
  { type: 'REASONING_MESSAGE_CHUNK', messageId: 'r2', delta: 'So.' },
  { type: 'REASONING_END', messageId: 'span' },
  createEncryptedValueEvent('message', 'r1'),
  { type: 'STEP_FINISHED', stepName: 'think' },
  { type: 'STATE_SNAPSHOT', snapshot: { list: [1, 2], old: true } },
  ...createTextEvents('m1', 'Let me look.'),
  ...createToolCallEvents('c1', 'look', { parentMessageId: 'm1', metadata: { trace: 1 } }),
  createEncryptedValueEvent('tool-call', 'c1'),
  { type: 'TOOL_CALL_CHUNK', toolCallId: 'c2', toolCallName: 'look', delta: '{' },
  { type: 'TOOL_CALL_CHUNK', delta: '}' },
  createResultEvent('c1'),
  createResultEvent('c2'),
  {
    type: 'STATE_DELTA',
    delta: [
      { op: 'test', path: '/old', value: true },
      { op: 'add', path: '/list/1', value: 9 },
      { op: 'move', from: '/list/0', path: '/first' },
      { op: 'copy', from: '/list', path: '/copy' },
      { op: 'replace', path: '/copy/0', value: 0 },
      { op: 'remove', path: '/old' },
    ],
  },
  { type: 'ACTIVITY_SNAPSHOT', ...PLAN, content: { done: 0 } },
  { type: 'ACTIVITY_DELTA', ...PLAN, patch: [{ op: 'replace', path: '/done', value: 1 }] },
  { type: 'SUBAGENT_STARTED', subagentRunId: 's1', name: 'Scout' },
  { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm2', delta: 'Clear.', subagentRunId: 's1' },
  { type: 'SUBAGENT_FINISHED', subagentRunId: 's1' },
  { type: 'SUBAGENT_STARTED', subagentRunId: 's2', name: 'Guide' },
  { type: 'SUBAGENT_ERROR', subagentRunId: 's2', message: 'Lost' },
  { type: 'CUSTOM', name: 'confetti', value: 1 },
  { type: 'RAW', event: {} },
  { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm3', delta: 'Wa', name: 'Ada' },
  { type: 'TEXT_MESSAGE_CHUNK', delta: 'rm.', metadata: { cached: true } },
  RUN_FINISHED,
];

/**
 * Starts a server that uses the official encoder, and responds 400 if the official schema rejects a
 * request.
 */
async function startServer(t: TestContext, runs: WireEvent[][]) {
  const inputs: RunAgentInput[] = [];
  const { origin, close } = await startLoopbackServer(async (request) => {
    const input: unknown = await request.json();
    const { error } = RunAgentInputSchema.safeParse(input);
    if (error) return new Response(error.message, { status: 400 });
    inputs.push(input as RunAgentInput);
    const encoder = new EventEncoder({ accept: request.headers.get('accept') ?? '*/*' });
    const frames = (runs.shift() ?? []).map((event) =>
      encoder.encode(EventSchemas.parse(event) as BaseEvent),
    );
    return new Response(frames.join(''), { headers: { 'content-type': encoder.getContentType() } });
  });
  t.after(close);
  return { endpoint: origin, inputs };
}

const toJsonValue = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
const createOfficialClient = (url: string) =>
  new HttpAgent({ url, initialMessages: [{ id: 'u', role: 'user', content: 'Hi' }] });
const lookTool = defineTool({
  name: 'look',
  description: 'Looks.',
  readOnly: true,
  execute: () => 7,
});

it('produces the same messages and state as the official client, for every event type', async (t) => {
  const coveredTypes = new Set([...ALL_EVENTS.map(({ type }) => type), 'RUN_ERROR']);
  assert.deepEqual(coveredTypes, new Set(Object.values(EventType)));
  const { endpoint, inputs } = await startServer(t, [
    ALL_EVENTS,
    ALL_EVENTS,
    [RUN_STARTED, RUN_FINISHED],
  ]);
  const officialClient = createOfficialClient(endpoint);
  await officialClient.runAgent();
  const chat = openConversation(agUi({ endpoint }));
  const { extra, messages } = await chat.send('Hi');

  const history = officialClient.messages.filter(({ role }) => role !== 'activity');
  assert.deepEqual(toJsonValue(toAgUiMessages(chat.state.messages)), toJsonValue(history));
  assert.deepEqual(extra.state, officialClient.state);
  assert.deepEqual(
    messages[0]?.parts.find((part) => part.type === 'data')?.data,
    officialClient.messages.find(({ role }) => role === 'activity')?.content,
  );
  await chat.send('More');
  assert.deepEqual(inputs[2]?.messages.slice(0, -1), toJsonValue(history));
});

it('reports stream_interrupted for a truncated stream that the official client accepts', async (t) => {
  const truncatedRun = [RUN_STARTED, ...createTextEvents('m', 'Hel')];
  const { endpoint } = await startServer(t, [truncatedRun, truncatedRun]);
  assert.equal((await createOfficialClient(endpoint).runAgent()).newMessages[0]?.content, 'Hel');
  const { code, partial } = await getRejection(openConversation(agUi({ endpoint })).send('Hi'));
  assert.deepEqual([code, partial?.text], ['stream_interrupted', 'Hel']);
});

it('sends valid requests with files, tools and interrupt responses, and after a failed run', async (t) => {
  const interrupts = [{ id: 'i', reason: 'tool_call', toolCallId: 'p' }];
  const { endpoint, inputs } = await startServer(t, [
    [RUN_STARTED, ...createToolCallEvents('c', 'look'), RUN_FINISHED],
    [
      RUN_STARTED,
      ...createToolCallEvents('p', 'pay'),
      { ...RUN_FINISHED, outcome: { type: 'interrupt', interrupts } },
    ],
    [
      RUN_STARTED,
      createResultEvent('p'),
      ...createToolCallEvents('x', 'pay'),
      { type: 'RUN_ERROR', message: 'Down' },
    ],
    [RUN_STARTED, ...createTextEvents('m', 'Back.'), RUN_FINISHED],
  ]);
  const agent = agUi({ endpoint, context: [{ description: 'page', value: '/' }] });
  const chat = openConversation(agent, {
    tools: toolbox([lookTool]),
    messages: [{ role: 'system', content: 'Be brief.' }],
  });
  const files = [new File(['x'], 'a.pdf', { type: 'application/pdf' }), new Blob(['y'])];
  const turn = chat.send({ text: 'Go', files });
  await waitUntil(chat.state$, ({ requests }) => requests.length);
  await chat.respond('i', { approved: true });
  assert.equal((await getRejection(turn)).message, 'Down');
  assert.equal((await chat.send('Again')).text, 'Back.');
  const { messages, tools, context } = inputs[0]!;
  assert.deepEqual(
    [messages[0]?.content, tools.map(({ name }) => name), context],
    ['Be brief.', ['look'], [{ description: 'page', value: '/' }]],
  );
  // The files' bytes, in base64.
  assert.match(JSON.stringify(messages[1]?.content), /"Go".*"eA==".*"eQ=="/);
  assert.deepEqual(inputs[2]?.resume, [
    { interruptId: 'i', status: 'resolved', payload: { approved: true } },
  ]);
  assert.equal(inputs[3]?.messages.filter(({ role }) => role === 'tool').length, 3);
});

it('sends an edited approval as editedArgs, in a request that the official schema accepts', async (t) => {
  const responseSchema = {
    type: 'object',
    properties: { approved: { type: 'boolean' }, editedArgs: { type: 'object', required: ['n'] } },
  };
  const interrupts = [{ id: 'i', reason: 'tool_call', toolCallId: 'p', responseSchema }];
  const { endpoint, inputs } = await startServer(t, [
    [
      RUN_STARTED,
      ...createToolCallEvents('p', 'pay'),
      { ...RUN_FINISHED, outcome: { type: 'interrupt', interrupts } },
    ],
    [RUN_STARTED, createResultEvent('p'), RUN_FINISHED],
  ]);
  const chat = openConversation(agUi({ endpoint }));
  const turn = chat.send('Pay');
  await waitUntil(chat.state$, ({ requests }) => requests.length);
  assert.equal(await chat.respond('i', { approved: true, input: { m: 2 } }), false);
  assert.equal(await chat.respond('i', { approved: true, input: { n: 2 } }), true);
  assert.deepEqual(getToolCalls((await turn).messages)[0]?.input, { n: 2 });
  assert.deepEqual(inputs[1]?.resume?.[0]?.payload, { approved: true, editedArgs: { n: 2 } });
  assert.match(JSON.stringify(inputs[1].messages), /"arguments":"\{\\"n\\":2\}"/);
});

it("streams tool calls and text from aimock's AG-UI server", async (t) => {
  const mock = new AGUIMock();
  mock.onToolCall('Weather', 'weather', '{"city":"Paris"}', { result: 'Warm' });
  mock.onMessage('Hello', 'Hi there.');
  const chat = openConversation(agUi({ endpoint: await mock.start() }));
  t.after(() => mock.stop());
  const [call] = getToolCalls((await chat.send('Weather')).messages);
  assert.deepEqual([call?.input, call?.output], [{ city: 'Paris' }, 'Warm']);
  assert.equal((await chat.send('Hello')).text, 'Hi there.');
});

it('scriptedAgent emits events that the official client accepts', async (t) => {
  const steps: Step[] = [
    { type: 'reasoning', delta: 'Hm.' },
    { type: 'text', delta: 'Hello' },
    { type: 'tool', name: 'search', output: { hits: 1 } },
    { type: 'source', title: 'A', url: 'https://a.example' },
    { type: 'approval', name: 'pay', title: 'Pay?' },
    { type: 'question', title: 'Size?', fields: [{ name: 'size', type: 'text' }] },
  ];
  const { origin, close } = await startLoopbackServer(scriptedAgent({ script: () => steps }));
  t.after(close);
  const officialClient = createOfficialClient(`${origin}/ag-ui`);
  await officialClient.runAgent();
  assert.equal(officialClient.messages[2]?.content, 'Hello');
  assert.equal(officialClient.pendingInterrupts.length, 2);
});
