import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { Client, type Message as SdkMessage } from '@langchain/langgraph-sdk';
import { MessageTupleManager } from '@langchain/langgraph-sdk/ui';
import { defer, firstValueFrom, repeat, toArray, type Observable } from 'rxjs';
import {
  getToolCalls,
  openConversationList,
  persist,
  textOf,
  type Agent,
  type Conversation,
  type ConversationOptions,
} from 'turnstream';
import {
  langGraph,
  toThreadId,
  type LangGraphExtra,
  type LangGraphOptions,
} from 'turnstream/langgraph';
import {
  createMemoryStore,
  getRejection,
  summarizeMessages,
  waitUntil,
} from '../../core/test/helpers.ts';
import { LONG_REPLY } from './long-reply.ts';
import {
  OpenChats,
  TIMEOUT_MS,
  getTexts,
  waitForIdle,
  waitForState,
  waitForText,
} from './open-chats.ts';
import { startServerProcess, type ServerProcess } from './server-process.ts';
import { STREAM_FAULTS, startStreamFaults } from './stream-faults.ts';

const openChats = new OpenChats();
let dataDirectory: string;
let server: ServerProcess;
let client: Client<{ messages: SdkMessage[] }>;

const getValues = ({ state }: Conversation) => (state.extra as LangGraphExtra).values;
const getThreadId = ({ state }: Conversation) => toThreadId(state.id ?? '');
const waitForRequest = async (chat: Conversation) =>
  (await waitForState(chat, ({ requests }) => requests.length)).requests;

function openChat(options: ConversationOptions = {}, agentOptions: Partial<LangGraphOptions> = {}) {
  const agent: Agent = langGraph({ endpoint: server.url.origin, ...agentOptions });
  return openChats.open(agent, options);
}

function reloadChat(
  chat: Conversation,
  options?: ConversationOptions,
  agentOptions?: Partial<LangGraphOptions>,
): Conversation {
  chat.close();
  return openChat({ ...options, id: chat.state.id ?? '' }, agentOptions);
}

describe('the LangGraph server', { concurrency: 4, timeout: 120_000 }, () => {
  before(async () => {
    dataDirectory = mkdtempSync(join(tmpdir(), 'turnstream-langgraph-'));
    const script = join(import.meta.dirname, 'langgraph/server.ts');
    server = await startServerProcess([script], { DATA_DIRECTORY: dataDirectory });
    client = new Client({ apiUrl: server.url.origin, apiKey: null });
  });

  after(async () => {
    openChats.closeAll();
    await server.kill();
    rmSync(dataDirectory, { recursive: true });
  });

  it('streams the same text, calls and results as @langchain/langgraph-sdk', async () => {
    const { thread_id } = await client.threads.create();
    const tuples = new MessageTupleManager();
    const ids = new Set<string | null>();
    for await (const { event, data } of client.runs.stream(thread_id, 'agent', {
      input: { messages: [{ type: 'human', content: 'find ann bob' }] },
      streamMode: ['messages-tuple'],
    })) {
      if (event === 'messages') ids.add(tuples.add(data[0], data[1]));
    }
    const expected = [...ids].flatMap((id) => tuples.get(id)?.chunk ?? []);
    const expectedCalls = expected.flatMap((message) =>
      'tool_calls' in message
        ? (message.tool_calls as { id: string; name: string; args: object }[])
        : [],
    );
    const expectedOutputs = expected.filter(({ type }) => type === 'tool').map(({ text }) => text);
    assert.equal(expectedCalls.length, 2);

    const loadedChat = openChat({ id: thread_id });
    await waitForIdle(loadedChat);
    const reply = await openChat().send('find ann bob');
    for (const messages of [reply.messages, loadedChat.state.messages.slice(1)]) {
      const calls = getToolCalls(messages);
      assert.equal(textOf(messages), expected.at(-1)?.text);
      assert.deepEqual(
        calls.map(({ id, name, input }) => [id, name, input]),
        expectedCalls.map(({ id, name, args }) => [id, name, args]),
      );
      assert.deepEqual(
        calls.map(({ output }) => output),
        expectedOutputs,
      );
      assert.deepEqual(messages[0]?.parts[0], { type: 'reasoning', text: 'A tool.' });
    }
  });

  it('emits a cold stream of typed events', async () => {
    const turn$: Observable<{ type: string }> = langGraph({ endpoint: server.url.origin }).turn(
      'Hi',
    );
    const events = await firstValueFrom(turn$.pipe(toArray()));
    const types = new Set(events.map(({ type }) => type));
    assert.deepEqual([...types].sort(), ['end', 'messages', 'metadata', 'updates', 'values']);
  });

  for (const faults of STREAM_FAULTS) {
    it(`ends with the exact text, in one run, after ${JSON.stringify(faults)}`, async (t) => {
      const proxy = await startStreamFaults(server.url.origin, faults);
      t.after(() => proxy.close());
      const chat = openChat({}, { fetch: proxy.fetch });
      const shownTexts: string[] = [];
      chat.state$.subscribe(({ messages }) => shownTexts.push(textOf(messages.slice(1))));
      await chat.send('long');
      assert.deepEqual(
        shownTexts.filter((text) => !LONG_REPLY.startsWith(text)),
        [],
      );
      assert.deepEqual(getTexts(chat), ['long', LONG_REPLY]);
      assert.deepEqual(proxy.remainingFaults, []);
      assert.equal((await client.runs.list(getThreadId(chat))).length, 1);
    });
  }

  it('joins the first run when a lost send is retried', async (t) => {
    const proxy = await startStreamFaults(server.url.origin, [{ kind: 'lose-response' }]);
    t.after(() => proxy.close());
    const chat = openChat({ reconnect: false }, { fetch: proxy.fetch });
    assert.equal((await getRejection(chat.send('long'))).code, 'network_error');
    await chat.retry();
    assert.deepEqual(getTexts(chat), ['long', LONG_REPLY]);
    assert.equal((await client.runs.list(getThreadId(chat))).length, 1);
  });

  it('resumes a reply after a reload, and lists the conversation by its id', async () => {
    let chat = openChat({ id: 'ticket-42' });
    void chat.send('long');
    await waitForText(chat);
    chat = reloadChat(chat);
    await waitForIdle(chat);
    assert.deepEqual(getTexts(chat), ['long', LONG_REPLY]);
    const list = openConversationList(langGraph({ endpoint: server.url.origin }));
    const { items } = await waitUntil(list.state$, (state) => state.items.length);
    list.close();
    assert.equal(items.find(({ id }) => id === 'ticket-42')?.title, 'long');
  });

  it('renames and deletes a thread on the server', async () => {
    const chat = openChat({ id: 'to-delete' });
    await chat.send('A');
    const list = openConversationList(langGraph({ endpoint: server.url.origin }));
    const getTitle = () => list.state.items.find(({ id }) => id === 'to-delete')?.title;
    await list.renameConversation('to-delete', 'Mine');
    const { metadata } = await client.threads.get(getThreadId(chat));
    assert.deepEqual([getTitle(), metadata?.['title']], ['Mine', 'Mine']);
    await list.renameConversation('to-delete', '');
    assert.equal(getTitle(), 'A');
    // The second deletion gets a 404.
    for (let count = 0; count < 2; count++) {
      await list.deleteConversation('to-delete');
      assert.deepEqual([getTitle(), list.state.error], [undefined, null]);
    }
    list.close();
    await assert.rejects(client.threads.get(getThreadId(chat)), { status: 404 });
  });

  it('leaves nothing of a thread that is deleted during a run', async () => {
    const chat = openChat();
    const turn = Promise.allSettled([chat.send('long')]);
    await waitForText(chat);
    const list = openConversationList(langGraph({ endpoint: server.url.origin }));
    await list.deleteConversation(chat.state.id ?? '');
    list.close();
    await turn;
    assert.equal(list.state.error, null);
    assert.match((await reloadChat(chat).send('B')).text, /^B #/);
  });

  it('cancels the run on stop(), and keeps the partial reply', async () => {
    const chat = openChat();
    void chat.send('long');
    await waitForText(chat);
    await chat.stop();
    const [, partialText] = getTexts(chat);
    assert.equal((await client.runs.list(getThreadId(chat)))[0]?.status, 'interrupted');
    assert.match((await chat.send('B')).text, /^long\+B #/);
    assert.deepEqual([getTexts(chat)[1], chat.state.messages[1]?.status], [partialText, 'stopped']);
  });

  it('keeps a stopped reply in a storage, also as the sibling of its regeneration', async () => {
    const storage = persist(createMemoryStore());
    let chat = openChat({ storage });
    const reload = async () =>
      summarizeMessages((await waitForIdle((chat = reloadChat(chat, { storage })))).messages);
    await chat.send('A');
    void chat.send('long');
    await waitForText(chat);
    await chat.stop();
    const expected = summarizeMessages(chat.state.messages);
    assert.match(expected[3] ?? '', /^assistant stopped: wörd0/);
    assert.deepEqual(await reload(), expected);

    await chat.regenerate();
    assert.deepEqual(await reload(), expected.with(3, `assistant complete: ${LONG_REPLY}`));
    chat.selectBranch(chat.state.messages[3]?.id ?? '', 0);
    assert.deepEqual(summarizeMessages(chat.state.messages), expected);
    const { text } = await chat.send('B');
    assert.match(text, /^A\+long\+B #/);
    assert.deepEqual(await reload(), [
      ...expected,
      'user complete: B',
      `assistant complete: ${text}`,
    ]);
  });

  it('shows the values of the selected branch, as the thread has them', async () => {
    const agentOptions = { assistantId: 'notes' };
    let chat = openChat({}, agentOptions);
    const getId = (index: number) => chat.state.messages[index]?.id ?? '';
    const { text: first } = await chat.send('A');
    const { text: regenerated } = await chat.regenerate();
    await chat.edit(getId(0), 'B');
    const { messages: _messages, ...latest } = (await client.threads.getState(getThreadId(chat)))
      .values;
    for (let count = 0; count < 2; count++) {
      assert.deepEqual(getValues(chat), latest);
      chat.selectBranch(getId(0), 0);
      assert.deepEqual(getValues(chat), { note: regenerated });
      chat.selectBranch(getId(1), 0);
      assert.deepEqual(getValues(chat), { note: first });
      chat.refresh();
      await waitForIdle(chat);
      assert.deepEqual([getTexts(chat), getValues(chat)], [['A', first], { note: first }]);
      chat = reloadChat(chat, {}, agentOptions);
      await waitForIdle(chat);
    }
  });

  it('lists only the threads of its graph or assistant', async () => {
    const { assistant_id } = await client.assistants.create({ graphId: 'notes' });
    await openChat({ id: 'of-agent' }).send('A');
    await openChat({ id: 'of-graph' }, { assistantId: 'notes' }).send('B');
    await openChat({ id: 'of-assistant' }, { assistantId: assistant_id }).send('C');
    const listIds = async (assistantId: string) => {
      const list = openConversationList(langGraph({ endpoint: server.url.origin, assistantId }));
      const { items } = await waitUntil(list.state$, (state) => state.items.length);
      list.close();
      return items.map(({ id }) => id).filter((id) => id.startsWith('of-'));
    };
    assert.deepEqual(await listIds('agent'), ['of-agent']);
    assert.deepEqual(await listIds('notes'), ['of-assistant', 'of-graph']);
    assert.deepEqual(await listIds(assistant_id), ['of-assistant']);
  });

  it("reports the graph's error, also after a reload", async () => {
    let chat = openChat();
    const error = await getRejection(chat.send('fail'));
    assert.deepEqual([error.code, error.message], ['agent_error', 'Model overloaded']);
    chat = reloadChat(chat);
    await waitForIdle(chat);
    assert.equal(chat.state.messages.at(-1)?.status, 'failed');
  });

  it('edits and approves the calls of one interrupt, in any order, after a reload', async () => {
    let chat = openChat();
    void chat.send('pay cy di');
    await waitForRequest(chat);
    chat = reloadChat(chat);
    const [first, second] = await waitForRequest(chat);
    assert.ok(await chat.respond(second?.id ?? '', { approved: true, input: { to: 'ed' } }));
    assert.ok(await chat.respond(first?.id ?? '', { approved: true }));
    await waitForIdle(chat);
    const [approved, edited] = getToolCalls(chat.state.messages);
    assert.equal(approved?.output, 'payment 1 to cy');
    assert.match(String(edited?.output), /payment 1 to ed$/);
    assert.deepEqual([edited?.input, edited?.originalInput], [{ to: 'ed' }, { to: 'di' }]);
  });

  it('runs no rejected call, and asks again for a regenerated one', async () => {
    const chat = openChat();
    const answerTurn = async (approved: boolean) => {
      const [request] = await waitForRequest(chat);
      await chat.respond(request?.id ?? '', { approved, reason: 'Too much.' });
      await waitForIdle(chat);
      return getToolCalls(chat.state.messages).map(({ status, output }) => [status, output]);
    };
    void chat.send('pay flo');
    assert.deepEqual(await answerTurn(false), [['cancelled', undefined]]);
    void chat.regenerate();
    assert.deepEqual(await answerTurn(true), [['success', 'payment 1 to flo']]);
    void chat.regenerate();
    assert.deepEqual(await answerTurn(false), [['cancelled', undefined]]);
  });

  it('discards a stopped approval, and answers its call with the next message', async () => {
    let chat = openChat();
    void chat.send('pay gus');
    await waitForRequest(chat);
    await chat.stop();
    assert.equal(chat.state.error, null);
    chat = reloadChat(chat);
    await waitForIdle(chat);
    await chat.send('B');
    await chat.edit(chat.state.messages[2]?.id ?? '', 'C');
    const { values } = await client.threads.getState(getThreadId(chat));
    assert.deepEqual(
      values.messages.map(({ type }) => type),
      ['human', 'ai', 'tool', 'human', 'ai'],
    );
    assert.deepEqual(
      getToolCalls(chat.state.messages).map(({ status }) => status),
      ['unknown'],
    );
    void chat.send('pay gus');
    await chat.respond((await waitForRequest(chat))[0]?.id ?? '', { approved: true });
    await waitForIdle(chat);
    assert.equal(getToolCalls(chat.state.messages).at(-1)?.output, 'payment 1 to gus');
  });

  it("does not apply a second tab's late answer to the next interrupt", async () => {
    const chat = openChat({}, { assistantId: 'form' });
    const turn = chat.send('Book');
    const [city] = await waitForRequest(chat);
    const otherTab = openChat({ id: chat.state.id ?? '' }, { assistantId: 'form' });
    await waitForRequest(otherTab);
    await chat.respond(city?.id ?? '', { value: 'Paris' });
    await waitForState(chat, ({ requests }) => requests[0]?.title === 'Which day?');
    await otherTab.respond(city?.id ?? '', { value: 'Rome' });
    const [day] = (
      await waitForState(otherTab, ({ requests }) => requests[0]?.title === 'Which day?')
    ).requests;
    await chat.respond(day?.id ?? '', { value: 'Monday' });
    const { text, extra } = await turn;
    assert.equal(text, 'Booked.');
    assert.deepEqual((extra as { values: object }).values, { answers: ['Paris', 'Monday'] });
  });

  for (const assistantId of ['agent', 'perCall']) {
    it(`shows only the decision that the graph "${assistantId}" received`, async () => {
      const [to, editedTo] = [`${assistantId}-1`, `${assistantId}-2`];
      const chat = openChat({}, { assistantId });
      const turn = chat.send(`pay ${to} ${assistantId}-3`);
      const [first, second] = await waitForRequest(chat);
      const otherTab = openChat({ id: chat.state.id ?? '' }, { assistantId });
      await waitForRequest(otherTab);
      const getCall = ({ state }: Conversation, { toolCallId }: { toolCallId?: string } = {}) =>
        getToolCalls(state.messages).find(({ id }) => id === toolCallId);
      assert.ok(first?.kind === 'approval' && second?.kind === 'approval');
      await chat.respond(first.id, { approved: true });
      await chat.respond(second.id, { approved: true, input: { to: editedTo } });
      await turn;
      assert.deepEqual(getCall(chat, second)?.input, { to: editedTo });
      assert.deepEqual(getCall(chat, second)?.originalInput, second.input);
      assert.ok(String(getCall(chat, second)?.output).endsWith(`payment 1 to ${editedTo}`));

      await otherTab.respond(first.id, { approved: true, input: { to: 'nobody' } });
      await otherTab.respond(second.id, { approved: false });
      await waitForIdle(otherTab);
      const { input, originalInput } = getCall(otherTab, first) ?? {};
      assert.deepEqual([input, originalInput], [first.input, undefined]);
      const { status, approval } = getCall(otherTab, second) ?? {};
      assert.deepEqual([status, approval], ['success', undefined]);
    });
  }

  it('reports a failure after an answer in every tab, and does not ask again', async () => {
    const agentOptions = { assistantId: 'refund' };
    const chat = openChat({}, agentOptions);
    const rejection = getRejection(chat.send('Refund'));
    const [request] = await waitForRequest(chat);
    const otherTab = openChat({ id: chat.state.id ?? '' }, agentOptions);
    await waitForRequest(otherTab);
    await chat.respond(request?.id ?? '', { value: 'yes' });
    assert.equal((await rejection).message, 'Refund failed after yes');

    await otherTab.respond(request?.id ?? '', { value: 'no' });
    for (const tab of [otherTab, openChat({ id: chat.state.id ?? '' }, agentOptions)]) {
      const { messages, requests } = await waitForState(
        tab,
        (state) => state.requests.length || (!state.busy && state.connection === 'idle'),
      );
      assert.deepEqual([messages.at(-1)?.status, requests], ['failed', []]);
    }
    assert.equal((await client.runs.list(getThreadId(chat))).length, 2);
  });

  it('runs no tool again when a retry finds that the disconnected run has failed', async (t) => {
    const proxy = await startStreamFaults(server.url.origin, [{ kind: 'lose-response' }]);
    t.after(() => proxy.close());
    const chat = openChat({ reconnect: false }, { fetch: proxy.fetch });
    assert.equal((await getRejection(chat.send('find crash'))).code, 'network_error');
    const listRuns = () => client.runs.list(getThreadId(chat));
    const runs$ = defer(listRuns).pipe(repeat({ delay: 100 }));
    await waitUntil(runs$, ([run]) => run?.status === 'error', TIMEOUT_MS);
    const error = await getRejection(Promise.resolve(chat.retry()));
    assert.equal((await listRuns()).length, 1);
    assert.match(error.message, /Model crashed/);
    assert.equal(getToolCalls(chat.state.messages)[0]?.output, 'found crash');
    // The next retry is a new message, after the result.
    assert.equal((await getRejection(Promise.resolve(chat.retry()))).code, 'agent_error');
    assert.equal(getToolCalls(chat.state.messages).length, 2);
  });

  it('keeps edits and regenerations as branches, and continues the selected one', async () => {
    let chat = openChat();
    const getId = (index: number) => chat.state.messages[index]?.id ?? '';
    const getBranches = () => chat.state.messages.map(({ branch }) => branch);
    await chat.send('A');
    const { text: firstReply } = await chat.send('B');
    assert.match((await chat.regenerate()).text, /^A\+B #/);
    assert.match((await chat.edit(getId(2), 'C')).text, /^A\+C #/);
    assert.match((await chat.edit(getId(0), 'D')).text, /^D #/);
    const expected = [getTexts(chat), getBranches()];

    chat = reloadChat(chat);
    await waitForIdle(chat);
    assert.deepEqual([getTexts(chat), getBranches()], expected);
    chat.selectBranch(getId(0), 0);
    assert.equal(getTexts(chat)[2], 'C');
    chat.selectBranch(getId(2), 0);
    chat.selectBranch(getId(3), 0);
    assert.match((await chat.send('E')).text, /^A\+B\+E #/);
    assert.equal(getTexts(chat)[3], firstReply);

    chat = reloadChat(chat);
    await waitForIdle(chat);
    const first = { index: 0, count: 2 };
    assert.deepEqual(getBranches(), [first, undefined, first, first, undefined, undefined]);
    assert.equal(getTexts(chat)[3], firstReply);
  });
});
