import { NEVER, firstValueFrom } from 'rxjs';
import { collect, openConversation, textOf } from 'turnstream';
import { a2a, type A2AAgentCard } from 'turnstream/a2a';
import { scriptedAgent, sseFrame, withFaults, type Script } from 'turnstream/testing';
import { STORAGES, installFakeBrowser } from '../../../test/fake-browser';
import { createResponse, getRejection } from '../../../test/helpers';
import {
  advanceTime,
  getTexts,
  resolveAfter,
  sendTexts,
  setUp,
} from '../../../test/scenarios/pages';

const TASK = { task: { id: 't', contextId: 'server', status: { state: 'TASK_STATE_WORKING' } } };
const COMPLETED = { statusUpdate: { taskId: 't', status: { state: 'TASK_STATE_COMPLETED' } } };

const createCard = (url: string): A2AAgentCard => ({
  name: 'Agent',
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0', tenant: 'eu' }],
  capabilities: { streaming: true },
});
const createUpdate = (artifactId: string, part: object, append = false) => ({
  artifactUpdate: { taskId: 't', artifact: { artifactId, parts: [part] }, append },
});

/** Creates an agent whose server streams `results`, and cannot list tasks. */
function createAgent(results: readonly object[], card = createCard('/agent')) {
  const requests: { url: string; params: Record<string, unknown> }[] = [];
  const agent = a2a({
    endpoint: '/agent',
    card,
    fetch(url, { body }) {
      const { method, params } = JSON.parse(body as string) as {
        method: string;
        params: Record<string, unknown>;
      };
      if (method === 'ListTasks') {
        return Promise.resolve(Response.json({ error: { code: -32601 } }));
      }
      requests.push({ url, params });
      const frames = results.map((result) => sseFrame({ result }));
      return Promise.resolve(createResponse(frames, 'text/event-stream'));
    },
  });
  return { agent, requests };
}

it.each([
  ['https://agent.test/agent/rpc', '/agent/rpc'],
  ['https://other.test/v1/rpc', '/agent/v1/rpc'],
])('sends the requests for the card URL %s to %s', async (cardUrl, url) => {
  const { agent, requests } = createAgent([TASK, COMPLETED], createCard(cardUrl));
  await firstValueFrom(agent.turn('Hi').pipe(collect(agent)));
  expect(requests).toMatchObject([{ url, params: { tenant: 'eu' } }]);
});

it.each([
  ['1234', [{ text: 'Card' }, { data: { n: 1 } }, { text: '1234', mediaType: 'text/plain' }]],
  ['****', [{ text: 'Card\n\n****' }, { data: { n: 1 } }]],
])(
  'sends native parts whose number a middleware replaces with %s',
  async (replacement, expected) => {
    const { agent, requests } = createAgent([TASK, COMPLETED]);
    const chat = openConversation(agent, {
      middleware: (request, next) =>
        next({
          ...request,
          input: { ...request.input, text: request.input.text.replace('1234', replacement) },
        }),
    });
    await chat.send({
      parts: [{ text: 'Card' }, { data: { n: 1 } }, { text: '1234', mediaType: 'text/plain' }],
    });
    chat.close();
    expect(requests[0]?.params['message']).toHaveProperty('parts', expected);
  },
);

it('names the cause if the card offers no A2A 1.x', async () => {
  const { agent } = createAgent([], { name: 'Old', url: '/agent', protocolVersion: '0.3.0' });
  expect((await getRejection(firstValueFrom(agent.turn('Hi')))).message).toContain('A2A 1.x');
});

it('extends interleaved artifacts, and replaces one without append', async () => {
  const { agent } = createAgent([
    TASK,
    createUpdate('a', { text: 'Draft' }),
    createUpdate('b', { text: 'B1' }),
    createUpdate('a', { text: 'A1' }),
    createUpdate('a', { text: 'A2' }, true),
    createUpdate('b', { text: 'B2' }, true),
    createUpdate('b', { data: { total: 1 } }, true),
    COMPLETED,
  ]);
  const { messages } = await firstValueFrom(agent.turn('Hi').pipe(collect(agent)));
  expect(messages.map((message) => textOf(message))).toEqual(['A1A2', 'B1B2']);
  expect(messages[1]?.parts[1]).toMatchObject({ type: 'data', data: { total: 1 } });
});

it('keeps the reply after the message if only a later snapshot has the history', async () => {
  const history = [{ messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'Hi' }] }];
  const results = [TASK, { task: { ...TASK.task, history } }, createUpdate('a', { text: 'A' })];
  const { agent } = createAgent([...results, COMPLETED]);
  expect((await firstValueFrom(agent.turn('Hi').pipe(collect(agent)))).text).toBe('A');
});

it('reads null as a missing field', async () => {
  const card = { ...createCard('/agent'), defaultInputModes: null, skills: [{ inputModes: null }] };
  const status = { state: 'TASK_STATE_WORKING', message: { messageId: 'm', parts: null } };
  const task = { ...TASK.task, status, history: null, artifacts: null };
  const update = createUpdate('a', { text: 'A', url: null, raw: null });
  const { agent } = createAgent([{ task }, update, COMPLETED], card as unknown as A2AAgentCard);
  expect((await openConversation(agent).send('Hi')).text).toBe('A');
});

it.each([{ text: 1 }, { url: {} }, { raw: false }])('rejects the part %j', async (part) => {
  const { agent } = createAgent([TASK, createUpdate('a', part), COMPLETED]);
  const error = await getRejection(firstValueFrom(agent.turn('Hi').pipe(collect(agent))));
  expect(error.code).toBe('protocol_error');
});

it("continues in the server's context, also if it cannot list tasks", async () => {
  const { agent, requests } = createAgent([TASK, COMPLETED]);
  const chat = openConversation(agent, { id: 'client' });
  await chat.send('A');
  await chat.send({ parts: [{ data: 1 }] });
  chat.close();
  expect(requests.map(({ params }) => params['message'])).toMatchObject([
    { contextId: 'client' },
    { contextId: 'server', parts: [{ data: 1 }] },
  ]);
});

describe('with the scripted server', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it('starts no second task when a lost send is retried', async () => {
    const script = jest.fn(() => ['Hello']);
    const { openPage, server } = setUp('a2a', script);
    const chat = await openPage();
    server.loseResponse();
    await sendTexts(chat, 'Hi');
    void chat.retry();
    await advanceTime();
    expect(getTexts(chat)).toEqual(['Hi', 'Hello']);
    expect(script).toHaveBeenCalledTimes(1);
  });

  it('cancels a task that is stopped before its first event', async () => {
    const { openPage, reloadPage, server } = setUp('a2a', () => NEVER);
    const chat = await openPage();
    server.cut('stall', 1);
    await sendTexts(chat, 'Hi');
    void chat.stop();
    await advanceTime();
    const { messages, busy } = (await reloadPage(chat)).state;
    expect([messages.at(-1)?.status, busy]).toEqual(['stopped', false]);
  });

  /** Delays each response to a message by 500 ms, and rejects `missingMethod`. */
  function setUpWithout(missingMethod: string, script: Script) {
    const scriptedServer = scriptedAgent({ script });
    const server = withFaults(async (request) => {
      const body = await request.clone().text();
      if (body.includes(missingMethod)) return Response.json({ error: { code: -32601 } });
      const response = await scriptedServer(request);
      return body.includes('SendStreamingMessage') ? resolveAfter(500, response) : response;
    });
    const getParams = (method: string) =>
      server.requests
        .filter(({ body }) => body.includes(method))
        .map(({ body }) => (JSON.parse(body) as { params: object }).params);
    return { ...setUp('a2a', script, server), getParams };
  }

  it('cancels a task before its first event if the server cannot list tasks', async () => {
    const { openPage, getParams, server } = setUpWithout('ListTasks', () => NEVER);
    const chat = await openPage();
    await sendTexts(chat, 'Hi');
    void chat.stop();
    await advanceTime(1000);
    expect(getParams('CancelTask')).toEqual([{ id: expect.any(String) as string }]);
    expect([chat.state.error, server.openStreams]).toEqual([null, 0]);
  });

  it('repeats a lost message only in retry(), and with its id, if it cannot list tasks', async () => {
    const { openPage, getParams, server } = setUpWithout('ListTasks', () => ['Hello']);
    const chat = await openPage({ reconnect: true });
    server.loseResponse();
    void chat.send('Hi');
    await advanceTime(10_000);
    const attempts = getParams('SendStreamingMessage');
    expect(attempts).toHaveLength(1);
    void chat.retry();
    await advanceTime(1000);
    expect(getParams('SendStreamingMessage')).toEqual([attempts[0], attempts[0]]);
  });

  it('reads the stored task after a disconnect if the server cannot subscribe', async () => {
    const { openPage, server } = setUpWithout('SubscribeToTask', () => ['Hel', 'lo']);
    const chat = await openPage({ reconnect: true });
    server.cut('close', 400);
    void chat.send('Hi');
    await advanceTime(5000);
    expect([getTexts(chat), chat.state.error]).toEqual([['Hi', 'Hello'], null]);
  });

  it('closes a question that another tab has answered', async () => {
    installFakeBrowser();
    const script: Script = ({ results }) =>
      results.length ? ['Booked'] : [{ type: 'question', title: 'City?', fields: [] }];
    const { openPage } = setUp('a2a', script);
    const createStorage = Object.values(STORAGES)[0]!;
    const chat = await openPage({ storage: createStorage() });
    const otherTab = await openPage({ storage: createStorage() });
    await sendTexts(chat, 'Book');
    void otherTab.respond(otherTab.state.requests[0]!.id, { text: 'Paris' });
    await advanceTime(500);
    expect([getTexts(chat), chat.state.busy]).toEqual([
      ['Book', 'City?', 'Paris', 'Booked'],
      false,
    ]);
    for (const tab of [chat, otherTab]) tab.close();
  });
});
