import { defineTool, getToolCalls, toolbox, type Conversation, type ToolConfig } from 'turnstream';
import { fromUiMessages, toUiMessages } from 'turnstream/ai-sdk';
import { sseFrame, withFaults, type Script } from 'turnstream/testing';
import { z } from 'zod';
import { createResponse } from '../helpers';
import { CLIENT_PROTOCOLS, advanceTime, cloneJson, getTexts, sendTexts, setUp } from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const getCall = (chat: Conversation) => getToolCalls(chat.state.messages)[0];
const EDITED_CALL = { input: { amount: 25 }, originalInput: { amount: 100 } };

async function approveWith(chat: Conversation, input: unknown): Promise<boolean> {
  const isAccepted = chat.respond(chat.state.requests[0]!.id, { approved: true, input });
  await advanceTime();
  return isAccepted;
}

describe.each(CLIENT_PROTOCOLS)('a client-side tool on %s', (protocol) => {
  const script: Script = ({ results }) =>
    results.length ? ['done'] : [{ type: 'call', name: 'refund', input: { amount: 100 } }];

  async function openApproval(
    inputSchema: ToolConfig['inputSchema'] = z.object({ amount: z.number().max(100) }),
  ) {
    const execute = jest.fn((_input: unknown) => 'refunded');
    const tools = toolbox([
      defineTool({ name: 'refund', description: 'Refunds.', inputSchema, execute }),
    ]);
    const fixture = setUp(protocol, script);
    const chat = await fixture.openPage({ tools });
    await sendTexts(chat, 'refund');
    const getInputs = () => execute.mock.calls.map(([input]) => input);
    return { ...fixture, chat, tools, getInputs };
  }

  it('runs the edit, and shows it to the model, across a reload and a retry', async () => {
    const { chat: firstPage, tools, server, reloadPage, getInputs } = await openApproval();
    let chat = await reloadPage(firstPage, { tools });
    expect(chat.state.requests).toMatchObject([{ editable: true, input: { amount: 100 } }]);
    server.refuse(503);
    expect(await approveWith(chat, { amount: 25 })).toBe(true);

    chat = await reloadPage(chat, { tools });
    void chat.retry();
    await advanceTime();
    expect(getInputs()).toEqual([{ amount: 25 }]);
    expect(getCall(chat)).toMatchObject({ ...EDITED_CALL, status: 'success' });
    expect(chat.state.messages.at(-1)?.status).toBe('complete');
    expect(
      server.requests
        .at(-1)
        ?.body.match(/amount\\?":\d+/g)
        ?.join(),
    ).toMatch(/^amount\\?":25$/);
  });

  it.each([
    [{ amount: 500 }, /amount: Too big/],
    [{ amount: 25, note: 'x' }, /changes them to \{"amount":25\}/],
    ['25', /must be an object/],
    [null, /must be an object/],
  ])('keeps the request open for the edit %j', async (input, expectedMessage) => {
    const { chat, getInputs } = await openApproval();
    expect(await approveWith(chat, input)).toBe(false);
    expect(chat.state.requests[0]?.error?.code).toBe('invalid_request');
    expect(chat.state.requests[0]?.error?.message).toMatch(expectedMessage);
    expect(await approveWith(chat, { amount: 25 })).toBe(true);
    expect(getInputs()).toEqual([{ amount: 25 }]);
  });

  it('validates an edit against a JSON Schema', async () => {
    const { chat } = await openApproval({ properties: { amount: { type: 'number' } } });
    expect(await approveWith(chat, { amount: 'all' })).toBe(false);
    expect(await approveWith(chat, { amount: 25 })).toBe(true);
  });

  it("adds the schema's defaults to an edit", async () => {
    const { chat, getInputs } = await openApproval(
      z.object({ amount: z.number(), currency: z.string().default('EUR') }),
    );
    await approveWith(chat, { amount: 25 });
    expect(getInputs()).toEqual([{ amount: 25, currency: 'EUR' }]);
  });

  it('does not offer an edit that a transform would change', async () => {
    const { chat, getInputs } = await openApproval(
      z.object({ amount: z.number().transform((euros) => euros * 100) }),
    );
    expect(chat.state.requests[0]).not.toHaveProperty('editable');
    expect(await approveWith(chat, { amount: 25 })).toBe(false);
    expect(getInputs()).toEqual([]);
  });

  it('takes only the first of two answers', async () => {
    const { chat, getInputs } = await openApproval();
    const { id } = chat.state.requests[0]!;
    const results = Promise.all([
      chat.respond(id, { approved: true, input: { amount: 25 } }),
      chat.respond(id, { approved: true }),
    ]);
    await advanceTime();
    expect(await results).toEqual([true, false]);
    expect(getInputs()).toEqual([{ amount: 25 }]);
  });

  it('runs nothing after a stop during validation', async () => {
    const { chat, getInputs } = await openApproval();
    const isAccepted = approveWith(chat, { amount: 25 });
    void chat.stop();
    expect(await isAccepted).toBe(false);
    expect(getInputs()).toEqual([]);
    expect(getCall(chat)).toMatchObject({ status: 'cancelled', input: { amount: 100 } });
    expect(getCall(chat)).not.toHaveProperty('outcomeCode');
  });
});

describe('a server-side tool', () => {
  const script: Script = ({ results }) =>
    results.length
      ? ['done']
      : [{ type: 'approval', name: 'refund', title: 'Refund?', input: { amount: 100 } }];

  it('sends the edit again when an AI SDK request was refused before a reload', async () => {
    const { server, openPage, reloadPage } = setUp('ai-sdk', script);
    let chat = await openPage();
    await sendTexts(chat, 'refund');
    server.refuse(503);
    expect(await approveWith(chat, { amount: 25 })).toBe(true);
    chat = await reloadPage(chat);
    void chat.retry();
    await advanceTime();
    expect(server.requests.at(-1)?.body).toMatch(
      /"input":\{"amount":25\},"state":"approval-responded"/,
    );
    expect(getCall(chat)).toMatchObject({ ...EDITED_CALL, status: 'success' });
  });

  it("sends an AI SDK edit as a denial and a new call, and gives a script only the edit's result", async () => {
    const getSteps = jest.fn(script);
    const { server, openPage } = setUp('ai-sdk', getSteps);
    const chat = await openPage();
    await sendTexts(chat, 'refund');
    const [approvalId, callId] = [chat.state.requests[0]!.id, getCall(chat)!.id];
    await approveWith(chat, { amount: 25 });
    const [, denied, approved] = JSON.parse(server.requests[1]!.body).messages[1].parts;
    expect(denied).toMatchObject({
      toolCallId: callId,
      input: { amount: 100 },
      approval: { id: approvalId, approved: false },
    });
    expect(approved).toMatchObject({
      toolCallId: expect.stringMatching(/^[a-z\d]{9}$/),
      input: { amount: 25 },
      approval: { id: approved.toolCallId, approved: true },
    });
    expect(getSteps.mock.lastCall?.[0].results).toMatchObject([{ approved: true }]);
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ id: callId, status: 'success' }]);
  });

  it('imports a saved AI SDK edit as one call, and exports it unchanged', async () => {
    const chat = await setUp('ai-sdk', script).openPage();
    await sendTexts(chat, 'refund');
    await approveWith(chat, { amount: 25 });
    const savedMessages = cloneJson(toUiMessages(chat.state.messages));
    const messages = fromUiMessages(savedMessages);
    expect(getToolCalls(messages)).toMatchObject([{ ...EDITED_CALL, status: 'success' }]);
    expect(toUiMessages(messages)).toEqual(savedMessages);
  });

  it("keeps an AI SDK edit's result when loadMessages has only the request", async () => {
    const { server, openPage } = setUp('ai-sdk', script);
    const loadMessages = () =>
      fromUiMessages(JSON.parse(server.requests.at(-1)?.body ?? '{}').messages ?? []);
    const chat = await openPage({ loadMessages });
    await sendTexts(chat, 'refund');
    await approveWith(chat, { amount: 25 });
    chat.refresh();
    await advanceTime();
    expect(getToolCalls(chat.state.messages)).toMatchObject([
      { ...EDITED_CALL, status: 'success' },
    ]);
    expect(getTexts(chat)).toEqual(['refund', 'done']);
  });

  it("omits the provider's item id from an edited AI SDK call", async () => {
    const providerMetadata = { openai: { itemId: 'fc_1' } };
    const chunks = [
      {
        type: 'tool-input-available',
        toolCallId: 't',
        toolName: 'refund',
        input: { amount: 100 },
        providerMetadata,
      },
      { type: 'tool-approval-request', toolCallId: 't', approvalId: 'a' },
      { type: 'finish' },
      '[DONE]',
    ];
    const server = withFaults(() =>
      createResponse(
        chunks.map((chunk) => sseFrame(chunk)),
        'text/event-stream',
      ),
    );
    const chat = await setUp('ai-sdk', undefined, server).openPage();
    await sendTexts(chat, 'refund');
    await approveWith(chat, { amount: 25 });
    expect(server.requests[1]?.body).toContain('"callProviderMetadata":{"openai":{}}');
  });

  it.each(['runtime', 'ag-ui'])('refuses an edit that %s cannot carry', async (protocol) => {
    const { server, openPage } = setUp(protocol, script);
    const chat = await openPage();
    await sendTexts(chat, 'refund');
    const requestCount = server.requests.length;
    expect(await approveWith(chat, { amount: 25 })).toBe(false);
    expect(chat.state.requests).toMatchObject([{ error: { code: 'capability_disabled' } }]);
    expect(server.requests).toHaveLength(requestCount);
    expect(await approveWith(chat, undefined)).toBe(true);
  });

  it('treats unchanged arguments as no edit', async () => {
    const chat = await setUp('ag-ui', script).openPage();
    await sendTexts(chat, 'refund');
    expect(await approveWith(chat, { amount: 100 })).toBe(true);
    expect(getCall(chat)).not.toHaveProperty('originalInput');
  });
});

describe('AG-UI editedArgs', () => {
  const run = { threadId: 'c', runId: 'r' };
  const callEvents = [
    { type: 'TOOL_CALL_START', toolCallId: 't', toolCallName: 'refund' },
    { type: 'TOOL_CALL_ARGS', toolCallId: 't', delta: '{"amount":100}' },
    { type: 'TOOL_CALL_END', toolCallId: 't' },
  ];
  const responseSchema = {
    type: 'object',
    properties: { approved: { type: 'boolean' }, editedArgs: { $ref: '#/$defs/Refund' } },
    $defs: { Refund: { type: 'object', properties: { amount: { type: 'number' } } } },
  };
  const interrupts = [{ id: 'i', reason: 'tool_call', toolCallId: 't', responseSchema }];
  const result = { type: 'TOOL_CALL_RESULT', toolCallId: 't', messageId: 'm', content: 'ok' };
  const snapshot = {
    type: 'MESSAGES_SNAPSHOT',
    messages: [
      { id: 'u', role: 'user', content: 'refund' },
      {
        id: 'a',
        role: 'assistant',
        toolCalls: [
          { id: 't', type: 'function', function: { name: 'refund', arguments: '{"amount":100}' } },
        ],
      },
      { id: 'm', role: 'tool', toolCallId: 't', content: 'ok' },
    ],
  };

  async function openApproval(resumedEvents: readonly object[]) {
    const server = withFaults(async (request) => {
      const { resume } = (await request.json()) as { resume?: unknown };
      const outcome = resume ? undefined : { type: 'interrupt', interrupts };
      const events = [
        { type: 'RUN_STARTED', ...run },
        ...(resume ? resumedEvents : callEvents),
        { type: 'RUN_FINISHED', ...run, outcome },
      ];
      return createResponse(
        events.map((event) => sseFrame(event)),
        'text/event-stream',
      );
    });
    const fixture = setUp('ag-ui', undefined, server);
    const chat = await fixture.openPage();
    await sendTexts(chat, 'refund');
    return { ...fixture, chat };
  }

  it.each([
    ['only the result', [result]],
    ['the original call again', [...callEvents, result]],
    ['a snapshot with the original call', [result, snapshot]],
  ])('keeps the edit if the server sends %s', async (_name, events) => {
    const { chat: firstPage, server, reloadPage } = await openApproval(events);
    server.refuse(503);
    await approveWith(firstPage, { amount: 25 });
    const chat = await reloadPage(firstPage);
    void chat.retry();
    await advanceTime();
    expect(JSON.parse(server.requests.at(-1)!.body)).toHaveProperty('resume.0.payload', {
      approved: true,
      editedArgs: { amount: 25 },
    });
    expect(getCall(chat)).toMatchObject({ ...EDITED_CALL, status: 'success' });
  });

  it.each([
    [{ amount: 25 }, true, EDITED_CALL],
    [{ amount: 'all' }, false, { input: { amount: 100 } }],
  ])('treats editedArgs %j as input', async (editedArgs, expected, expectedCall) => {
    const { chat, server } = await openApproval([result]);
    const isAccepted = chat.respond('i', { approved: true, editedArgs });
    await advanceTime();
    expect(await isAccepted).toBe(expected);
    expect(getCall(chat)).toMatchObject(expectedCall);
    expect(server.requests.at(-1)!.body.includes('"editedArgs":{"amount":25}')).toBe(expected);
  });

  it("validates the edit against the interrupt's schema", async () => {
    const { chat } = await openApproval([result]);
    expect(await approveWith(chat, { amount: 'all' })).toBe(false);
    expect(chat.state.requests[0]?.error?.message).toMatch(/amount/);
  });
});
