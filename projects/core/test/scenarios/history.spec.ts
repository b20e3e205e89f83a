import { getToolCalls, textOf } from 'turnstream';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { summarizeMessages } from '../helpers';
import { AGENTS } from '../protocols';
import {
  CLIENT_PROTOCOLS,
  APPROVAL_PROTOCOLS,
  advanceTime,
  getTexts,
  createBookingScript,
  setUp,
  sendTexts,
  approveRequest,
  getBranchTexts,
} from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('a conversation over time', () => {
  it.each(
    CLIENT_PROTOCOLS.flatMap(
      (protocol) =>
        [
          [protocol, true],
          [protocol, false],
        ] as const,
    ),
  )('%s: an edit keeps the later exchanges (refused: %s)', async (protocol, isRefused) => {
    const { openPage, reloadPage, server } = setUp(protocol);
    const chat = await openPage();
    await sendTexts(chat, 'A', 'B', 'C');
    if (isRefused) server.refuse(503);
    void chat.edit(chat.state.messages[0]!.id, 'A');
    await advanceTime();
    expect(getBranchTexts(await reloadPage(chat), 0)).toEqual([
      'A|re A|B|re B|C|re C',
      isRefused ? 'A' : 'A|re A',
    ]);
  });

  it.each(APPROVAL_PROTOCOLS)('%s: a regeneration keeps the finished call', async (protocol) => {
    const { openPage, reloadPage } = setUp(protocol, createBookingScript());
    let chat = await openPage();
    await sendTexts(chat, 'book');
    await approveRequest(chat);
    void chat.regenerate();
    await advanceTime();
    chat = await reloadPage(chat);
    await chat.stop();
    chat.selectBranch(chat.state.messages[1]!.id, 0);
    expect(getToolCalls(chat.state.messages).map(({ status }) => status)).toEqual(['success']);
  });

  it.each([true, false])('an edit keeps options and attachments (reload: %s)', async (reloads) => {
    const { openPage, reloadPage, server } = setUp('ai-sdk');
    let chat = await openPage();
    void chat.send({ text: 'a', files: [new File(['png'], 'a.png')] }, {
      body: { orderId: 7 },
    } as object);
    await advanceTime();
    if (reloads) chat = await reloadPage(chat);
    void chat.edit(chat.state.messages[0]!.id, 'b');
    await advanceTime();
    expect(server.requests).toHaveLength(2);
    expect(server.requests[1]!.body).toMatch(/"orderId":7.*base64,cG5n/);
  });

  describe.each(['durable', 'runtime'])('%s', (protocol) => {
    it.each([0, 100])(
      'keeps the order of A, queued B, stop and C (%i ms before the stop)',
      async (delayMs) => {
        const script: Script = ({ text }) => [...(text === 'A' ? 'abcdefgh' : 'x')];
        const { openPage, reloadPage } = setUp(
          protocol,
          undefined,
          scriptedAgent({ script, delayMs: 30 }),
        );
        const chat = await openPage();
        await sendTexts(chat, 'A');
        void chat.send('B');
        if (delayMs) await advanceTime(delayMs);
        void chat.stop();
        await advanceTime(6000);
        await sendTexts(chat, 'C');
        const reloaded = await reloadPage(chat);
        const { messages } = reloaded.state;
        expect(
          messages.filter(({ role }) => role === 'user').map((message) => textOf(message)),
        ).toEqual(['A', 'B', 'C']);
        expect(messages.at(-1)?.status).toBe('complete');
        expect(reloaded.state.error).toBeNull();
      },
    );

    it('has no failure to show or retry after a reload, once a stopped send has been retried', async () => {
      const script: Script = ({ text }) => [...(text === 'A' ? 'abcdefgh' : 'x')];
      const server = scriptedAgent({ script, delayMs: 30 });
      const { openPage, reloadPage } = setUp(protocol, undefined, server);
      const chat = await openPage();
      await sendTexts(chat, 'A');
      void chat.send('B');
      void chat.stop();
      await advanceTime(6000);
      void chat.retry();
      await advanceTime(6000);
      await sendTexts(chat, 'C');
      await advanceTime(1000);
      expect(getTexts(chat).slice(-4)).toEqual(['B', 'x', 'C', 'x']);
      const reloaded = await reloadPage(chat);
      expect(getTexts(reloaded).slice(-4)).toEqual(['B', 'x', 'C', 'x']);
      expect(reloaded.state.error).toBeNull();
      expect(reloaded.retry()).toBeUndefined();
    });

    it.each([0, 1])('keeps a refused send at index %i across two reloads', async (index) => {
      const { openPage, reloadPage, server } = setUp(protocol);
      const chat = await openPage();
      if (index) await sendTexts(chat, 'A');
      server.refuse(400, { method: 'POST' });
      await sendTexts(chat, 'B', 'C');
      const expected = summarizeMessages(chat.state.messages);
      expect(getTexts(chat).slice(-3)).toEqual(['B', 'C', 're C']);
      const reloaded = await reloadPage(await reloadPage(chat));
      expect(summarizeMessages(reloaded.state.messages)).toEqual(expected);
    });
  });

  it.each(['answer first', 'reload first'])(
    'runtime: a send behind a question keeps its position (%s)',
    async (mode) => {
      const { openPage, reloadPage } = setUp('runtime', ({ text, results }) =>
        text === 'A' && !results.length
          ? [{ type: 'question', title: 'Q', fields: [] }]
          : [`re ${text}`],
      );
      let chat = await openPage();
      await sendTexts(chat, 'A', 'B');
      chat = await reloadPage(chat);
      if (mode === 'reload first') chat = await reloadPage(chat);
      void chat.respond(chat.state.requests[0]!.id, {});
      await advanceTime();
      void chat.retry();
      await advanceTime();
      expect(getTexts(chat).filter(Boolean)).toEqual(['A', 're A', 'B', 're B']);
    },
  );

  it.each([true, false])(
    'runtime: a new conversation is empty (first send failed: %s)',
    async (hasFailed) => {
      const { openPage, server } = setUp('runtime');
      const first = await openPage();
      if (hasFailed) server.refuse(503);
      void first.send('A');
      if (hasFailed) await advanceTime();
      expect(getTexts(await openPage())).toEqual([]);
    },
  );

  it.each(['stop', 'abort', 'stop after a reload', 'stop and close', 'stop offline'])(
    'runtime: an approval stays closed after %s',
    async (mode) => {
      const { openPage, reloadPage, server } = setUp('runtime', createBookingScript());
      let chat = await openPage();
      const controller = new AbortController();
      void chat.send('book', { signal: controller.signal });
      await advanceTime();
      if (mode === 'stop after a reload') chat = await reloadPage(chat);
      if (mode === 'stop offline') server.unreachable();
      if (mode === 'abort') controller.abort();
      else void chat.stop();
      if (mode === 'stop and close') chat.close();
      await advanceTime();
      // A decline that cannot be sent leaves the approval open, and the screen shows that.
      const requestCount = mode === 'stop offline' ? 1 : 0;
      expect(chat.state.requests).toHaveLength(requestCount);
      expect((await reloadPage(chat)).state.requests).toHaveLength(requestCount);
    },
  );

  it.each(['book', 'ask'])(
    'runtime: a send succeeds after a stop at an open request (%s)',
    async (firstText) => {
      const script: Script = (prompt) =>
        prompt.text === 'ask' && !prompt.results.length
          ? [{ type: 'question', title: 'Q', fields: [] }]
          : createBookingScript()(prompt);
      const { openPage, reloadPage } = setUp(
        'runtime',
        undefined,
        scriptedAgent({ script, delayMs: 30 }),
      );
      const chat = await openPage();
      await sendTexts(chat, firstText);
      void chat.stop();
      await sendTexts(chat, 'B');
      expect([chat.state.error, getTexts(chat).at(-1)]).toEqual([null, 're B']);
      expect((await reloadPage(chat)).state.requests).toEqual([]);
    },
  );

  it.each(
    Object.keys(AGENTS).flatMap(
      (protocol) =>
        [
          [protocol, false],
          [protocol, true],
        ] as const,
    ),
  )('%s: retry() sends both offline messages in order (reload: %s)', async (protocol, reloads) => {
    const { openPage, reloadPage, server } = setUp(protocol);
    let chat = await openPage();
    await sendTexts(chat, 'Z');
    server.unreachable({ method: 'POST', times: 2 });
    await sendTexts(chat, 'A', 'B');
    if (reloads) chat = await reloadPage(chat);
    void chat.retry();
    await advanceTime();
    expect(getTexts(chat).slice(-4)).toEqual(['A', 're A', 'B', 're B']);
  });
});
