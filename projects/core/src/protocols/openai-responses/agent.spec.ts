import { NEVER, ReplaySubject, concat, of } from 'rxjs';
import {
  defineTool,
  getToolCalls,
  openConversation,
  persist,
  textOf,
  toolbox,
  type Conversation,
} from 'turnstream';
import { toWireName } from 'turnstream/internal';
import {
  scriptedAgent,
  sseFrame,
  type FaultyServer,
  type Script,
  type Step,
} from 'turnstream/testing';
import {
  createMemoryStore,
  createResponse,
  getRejection,
  summarizeMessages,
  waitUntil,
} from '../../../test/helpers';
import { advanceTime, resolveAfter, sendTexts } from '../../../test/scenarios/pages';
import { openAIResponses, type ResponsesOptions } from './agent';
import type { ResponsesItem } from './wire';

interface Body {
  readonly input: ResponsesItem[];
  readonly previous_response_id?: string;
}

const execute = jest.fn(() => 'found');
const tools = toolbox([
  defineTool({ name: 'page.find', description: 'Finds.', readOnly: true, execute }),
]);
const reconnect = { initialDelayMs: 1 };
const getLastBody = ({ requests }: FaultyServer) => JSON.parse(requests.at(-1)!.body) as Body;
const getItemKinds = ({ input }: Body) => input.map(({ type, role }) => role ?? type);
const waitForText = (chat: Conversation, text: string) =>
  waitUntil(chat.state$, ({ messages }) => textOf(messages.slice(-1)) === text);

function setUp(script?: Script, options?: Partial<ResponsesOptions>) {
  const server = scriptedAgent({ script });
  const agent = openAIResponses({ endpoint: '/openai-responses', fetch: server, ...options });
  return { server, agent, chat: openConversation(agent, { tools, reconnect }) };
}

/** Answers the first request with `events`, and any later one with an empty response. */
function setUpEvents(...events: object[]) {
  const bodies: Body[] = [];
  const fetch = (_: string, init: RequestInit) => {
    const isFirst = bodies.push(JSON.parse(init.body as string) as Body) === 1;
    const frames = (isFirst ? events : [createEnd('completed')]).map((event) => sseFrame(event));
    return Promise.resolve(createResponse(frames, 'text/event-stream'));
  };
  return {
    bodies,
    chat: openConversation(openAIResponses({ endpoint: '/responses', fetch }), { tools }),
  };
}

function createEnd(status: string, output: object[] = [], fields?: object) {
  return { type: `response.${status}`, response: { id: 'resp_1', status, output, ...fields } };
}

function createMessage(id: string, content: object, phase?: string) {
  return { type: 'message', id, role: 'assistant', phase, content: [content] };
}

beforeEach(() => execute.mockClear());

describe('output items', () => {
  const citation = { type: 'url_citation', url: 'https://example.com/', title: 'Example' };
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'secret' };
  const search = {
    type: 'web_search_call',
    id: 'ws_1',
    status: 'completed',
    action: { query: 'q' },
  };
  const answer = createMessage(
    'msg_2',
    { text: 'Found.', annotations: [citation, citation] },
    'final_answer',
  );
  const commentary = createMessage('msg_1', { text: 'Searching.' }, 'commentary');

  it('renders each item, and sends all of them again unchanged', async () => {
    const output = [reasoning, commentary, answer, search];
    const { chat, bodies } = setUpEvents(
      createEnd('completed', output.with(3, { ...search, created_by: 'x' } as never)),
    );
    const reply = await chat.send('A');
    expect(reply.text).toBe('Searching.\n\nFound.');
    expect(reply.messages[0]?.parts.slice(2)).toMatchObject([
      { type: 'source', url: citation.url, title: 'Example' },
      { type: 'tool', name: 'web_search', status: 'success', input: { query: 'q' } },
    ]);
    await chat.send('B');
    expect(bodies[1]?.input.slice(1, -1)).toEqual(output);
  });

  it('omits reasoning without encrypted_content, and the ids that depend on it', async () => {
    const output = [{ ...reasoning, encrypted_content: null }, search, answer];
    const { chat, bodies } = setUpEvents(createEnd('completed', output));
    await chat.send('A');
    await chat.send('B');
    expect(bodies[1]?.input.slice(1, -1)).toEqual([
      { type: 'message', role: 'assistant', content: 'Found.', phase: 'final_answer' },
    ]);
  });

  it('renders a refusal, a generated image and a failed MCP call', async () => {
    const { chat } = setUpEvents(
      createEnd('completed', [
        createMessage('msg_1', { type: 'refusal', refusal: 'No.' }),
        { type: 'image_generation_call', id: 'ig_1', result: 'AAAA', output_format: 'webp' },
        {
          type: 'mcp_call',
          id: 'mcp_1',
          name: 'pay',
          arguments: '{}',
          error: { message: 'Offline' },
        },
      ]),
    );
    expect((await chat.send('A')).messages[0]?.parts).toMatchObject([
      { text: 'No.' },
      { name: 'image_generation', status: 'success' },
      { type: 'file', url: 'data:image/webp;base64,AAAA' },
      { name: 'pay', status: 'error', error: 'Offline' },
    ]);
  });
});

describe('the end of a response', () => {
  it.each(['response.incomplete', 'response.completed'])(
    'runs no call of an incomplete %s',
    async (type) => {
      const call = { type: 'function_call', call_id: 'c', name: 'page.find', arguments: '{}' };
      const details = { incomplete_details: { reason: 'max_output_tokens' } };
      const { chat } = setUpEvents({ ...createEnd('incomplete', [call], details), type });
      const reply = await chat.send('A');
      expect([reply.finishReason, getToolCalls(reply.messages)[0]?.status]).toEqual([
        'length',
        'cancelled',
      ]);
      expect(execute).not.toHaveBeenCalled();
    },
  );

  const error = { code: 'insufficient_quota', message: 'No quota' };
  it.each([
    createEnd('failed', [], { error }),
    { type: 'error', ...error },
    { type: 'error', error },
  ])('fails for %j', async (event) => {
    expect(await getRejection(setUpEvents(event).chat.send('A'))).toMatchObject({
      code: 'agent_error',
      serverCode: error.code,
      message: error.message,
    });
  });
});

describe.each([false, true])('with usePreviousResponseId: %s', (usePreviousResponseId) => {
  it('runs a client-side tool whose name needs an alias', async () => {
    const { chat, server } = setUp(
      ({ results, tools: [name = ''] }) =>
        results.length
          ? ['Done']
          : [
              { type: 'reasoning', delta: 'Hm' },
              { type: 'call', name, input: {} },
            ],
      { usePreviousResponseId },
    );
    const { messages } = await chat.send('A');
    expect(getToolCalls(messages)).toMatchObject([{ name: 'page.find', output: 'found' }]);
    expect(getItemKinds(getLastBody(server))).toEqual([
      ...(usePreviousResponseId ? [] : ['user', 'reasoning', 'function_call']),
      'function_call_output',
    ]);
  });

  it.each([
    [true, 'success'],
    [false, 'cancelled'],
    [undefined, 'cancelled'],
  ])(
    'ends an MCP call with approved: %s as %s, and does not run it later',
    async (approved, status) => {
      const { chat } = setUp(
        ({ text, results }) =>
          text === 'A' && !results.length
            ? [{ type: 'approval', name: 'pay', title: '', output: 'paid' }]
            : ['OK'],
        { usePreviousResponseId },
      );
      const turn = chat.send('A').catch(() => undefined);
      const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
      await (approved === undefined ? chat.stop() : chat.respond(requests[0]!.id, { approved }));
      await turn;
      const firstCalls = getToolCalls(chat.state.messages);
      expect(firstCalls).toMatchObject([{ name: 'pay', status }]);
      await chat.send('B');
      expect(getToolCalls(chat.state.messages)).toEqual(firstCalls);
    },
  );

  it('sends a valid history after a stop between reasoning and text', async () => {
    const steps$ = concat(of({ type: 'reasoning', delta: 'Hm' } as const, ' '), NEVER);
    const { chat, server } = setUp(({ text }) => (text === 'A' ? steps$ : ['OK']), {
      usePreviousResponseId,
    });
    const turn = getRejection(chat.send('A'));
    await waitForText(chat, ' ');
    await Promise.all([chat.stop(), turn]);
    await chat.send('B');
    expect(getItemKinds(getLastBody(server))).toEqual(['user', 'user']);
  });
});

describe('previous_response_id', () => {
  it('continues from the reply before an edited message', async () => {
    const { chat, server } = setUp(undefined, { usePreviousResponseId: true });
    const [firstReply] = (await chat.send('A')).messages;
    await chat.send('B');
    await chat.edit(chat.state.messages[2]!.id, 'C');
    expect(getLastBody(server)).toMatchObject({
      previous_response_id: firstReply?.native?.['responseId'],
      input: [{ content: 'C' }],
    });
  });

  it('does not continue from a reply whose call the user has edited', async () => {
    const script: Script = ({ results }) =>
      results.length ? ['OK'] : [{ type: 'call', name: 'pay', input: { to: 'a' } }];
    const { agent, server } = setUp(script, { usePreviousResponseId: true });
    const pay = defineTool({
      name: 'pay',
      description: 'Pays.',
      inputSchema: { type: 'object', properties: { to: { type: 'string' } } },
      execute,
    });
    const chat = openConversation(agent, { tools: toolbox([pay]) });
    const turn = chat.send('A');
    const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
    await chat.respond(requests[0]!.id, { approved: true, input: { to: 'b' } });
    await turn;
    expect(getLastBody(server).input).toContainEqual(
      expect.objectContaining({ type: 'function_call', arguments: '{"to":"b"}' }),
    );
  });

  it('is replaced with the history if the server no longer has it', async () => {
    const { chat } = setUp(undefined, { usePreviousResponseId: true });
    await chat.send('A');
    const { agent, server } = setUp(undefined, { usePreviousResponseId: true });
    await openConversation(agent, { messages: chat.state.messages }).send('B');
    expect(getItemKinds(getLastBody(server))).toEqual(['user', 'assistant', 'user']);
  });
});

describe('a background response', () => {
  async function startTurn() {
    const steps$ = new ReplaySubject<string>();
    const { agent, server } = setUp(() => steps$, { background: true });
    const storage = persist(createMemoryStore());
    const openChat = () => openConversation(agent, { id: 'c', storage, reconnect });
    const chat = openChat();
    const turn = chat.send('A');
    turn.catch(() => undefined);
    steps$.next('Hel');
    await waitForText(chat, 'Hel');
    const finishReply = () => (steps$.next('lo'), steps$.complete());
    const url = `/openai-responses/${String(chat.state.messages[1]?.native?.['responseId'])}`;
    return { server, chat, turn, openChat, finishReply, url };
  }

  it.each(['close', 'reset'] as const)('resumes after a %s', async (kind) => {
    const { server, turn, finishReply, url } = await startTurn();
    server.drop(kind);
    finishReply();
    expect((await turn).text).toBe('Hello');
    expect(server.requests[1]?.url.href).toContain(`${url}?stream=true&starting_after=3`);
  });

  it('is read as JSON if its events have expired', async () => {
    const { server, turn, finishReply } = await startTurn();
    server.refuse(400, { method: 'GET' });
    server.drop();
    finishReply();
    expect((await turn).text).toBe('Hello');
  });

  it('resumes after a reload', async () => {
    const { chat, openChat, finishReply } = await startTurn();
    chat.close();
    finishReply();
    const { messages } = await waitUntil(
      openChat().state$,
      (state) => state.messages[1]?.status === 'complete',
    );
    expect(summarizeMessages(messages)).toEqual(['user complete: A', 'assistant complete: Hello']);
  });

  it('runs a tool whose name has an alias after a reload', async () => {
    const steps$ = new ReplaySubject<Step | string>();
    const script: Script = ({ results }) => (results.length ? ['Done'] : steps$);
    const { agent } = setUp(script, { background: true });
    const options = { id: 'c', storage: persist(createMemoryStore()), tools };
    const chat = openConversation(agent, options);
    chat.send('A').catch(() => undefined);
    steps$.next('Hel');
    await waitForText(chat, 'Hel');
    chat.close();
    steps$.next({ type: 'call', name: toWireName('page.find'), input: {} });
    steps$.complete();
    const reloadedChat = openConversation(agent, options);
    await waitForText(reloadedChat, 'Done');
    expect(getToolCalls(reloadedChat.state.messages)).toMatchObject([
      { name: 'page.find', output: 'found' },
    ]);
  });

  it('is cancelled by stop()', async () => {
    const { chat, server, url } = await startTurn();
    await chat.stop();
    expect(await (await server(url, {})).json()).toMatchObject({ status: 'cancelled' });
  });

  it('ends as stopped if another client cancels it', async () => {
    const { chat, server, turn, url } = await startTurn();
    await server(`${url}/cancel`, { method: 'POST' });
    expect((await getRejection(turn)).code).toBe('aborted');
    expect(summarizeMessages(chat.state.messages)[1]).toBe('assistant stopped: Hel');
  });
});

describe('stop() before the first event of a background response', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  /** Stops a turn 100 ms after its request, whose response takes `delayMs`. */
  async function stopEarly(server: FaultyServer, delayMs: number) {
    const signals: AbortSignal[] = [];
    const fetch = async (url: string, init: RequestInit) => {
      const isFirst = signals.push(init.signal!) === 1;
      return resolveAfter(isFirst ? delayMs : 0, await server(url, init));
    };
    const agent = openAIResponses({ endpoint: '/openai-responses', fetch, background: true });
    const chat = openConversation(agent, { reconnect });
    await sendTexts(chat, 'A');
    const stopped = chat.stop();
    expect(chat.state.busy).toBe(false);
    await advanceTime(20_000);
    await stopped;
    expect(signals.every(({ aborted }) => aborted)).toBe(true);
    return chat.state;
  }

  it('cancels it once its id arrives', async () => {
    const server = scriptedAgent({ script: () => NEVER });
    expect((await stopEarly(server, 500)).error).toBeNull();
    const url = server.requests[1]!.url.href.replace(/\/cancel$/, '');
    expect(await (await server(url, {})).json()).toMatchObject({ status: 'cancelled' });
  });

  it('does not repeat a request that the server refuses', async () => {
    const server = scriptedAgent();
    server.refuse(429);
    expect((await stopEarly(server, 500)).error).toBeNull();
    expect(server.requests).toHaveLength(1);
  });

  it('reports a timeout if no id arrives', async () => {
    const { error } = await stopEarly(scriptedAgent({ script: () => NEVER }), 60_000);
    expect(error).toMatchObject({ code: 'timeout' });
  });
});

it('sends images, PDFs and text files', async () => {
  const { chat, server } = setUp(undefined, { files: true });
  const files = ['image/png', 'application/pdf', 'text/csv'].map(
    (type) => new File(['a'], 'f', { type }),
  );
  await chat.send({ text: 'A', files });
  expect(getLastBody(server).input[0]?.content).toEqual([
    { type: 'input_text', text: 'A' },
    { type: 'input_image', image_url: 'data:image/png;base64,YQ==', detail: 'auto' },
    { type: 'input_file', filename: 'f', file_data: 'data:application/pdf;base64,YQ==' },
    { type: 'input_text', text: '<file name="f">\na\n</file>' },
  ]);
});
