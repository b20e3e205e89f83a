import { NEVER, concat, of } from 'rxjs';
import {
  defineTool,
  getToolCalls,
  toolbox,
  type Conversation,
  type ConversationOptions,
  type Message,
} from 'turnstream';
import {
  APPROVAL_PROTOCOLS,
  advanceTime,
  getTexts,
  cloneJson,
  createCountingScript,
  createBookingScript,
  setUp,
  sendTexts,
  approveRequest,
  createDatabase,
  getBranchTexts,
} from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('loadMessages', () => {
  describe.each(['refresh', 'reload'])('after a %s', (mode) => {
    const loadAgain = async (
      context: ReturnType<typeof setUp>,
      chat: Conversation,
      options: ConversationOptions,
    ) => {
      if (mode === 'reload') return context.reloadPage(chat, options);
      chat.refresh();
      await advanceTime();
      return chat;
    };

    it.each([true, false])(
      'does not repeat a client-side tool that has a result (readOnly: %s)',
      async (readOnly) => {
        const context = setUp('ai-sdk', ({ results }) =>
          results.length ? ['done'] : [{ type: 'call', name: 'pay', input: {} }],
        );
        const database = createDatabase();
        const execute = jest.fn(() => (context.server.refuse(503), 'paid'));
        const tools = toolbox([
          defineTool({ name: 'pay', description: 'Pays', readOnly, execute }),
        ]);
        const options = { loadMessages: database.loadMessages, tools };
        let chat = await context.openPage(options);
        // The server saves the history at the end of its first response.
        const subscription = chat.state$.subscribe(({ messages }) => {
          if (getToolCalls(messages)[0]?.status === 'queued') database.save(chat);
        });
        await sendTexts(chat, 'pay');
        await approveRequest(chat);
        subscription.unsubscribe();
        expect(execute).toHaveBeenCalledTimes(1);
        chat = await loadAgain(context, chat, options);
        const requestCount = chat.state.requests.length;
        await approveRequest(chat);
        expect({ requestCount, runCount: execute.mock.calls.length }).toEqual({
          requestCount: 0,
          runCount: 1,
        });
      },
    );

    it('does not offer an approval again whose finished call is on another branch', async () => {
      const onBooked = jest.fn();
      const context = setUp('ai-sdk', createBookingScript(onBooked));
      const { save, loadMessages } = createDatabase();
      let chat = await context.openPage({ loadMessages });
      await sendTexts(chat, 'book');
      save(chat);
      await approveRequest(chat);
      context.server.refuse(503);
      void chat.edit(chat.state.messages[0]!.id, 'A2');
      await advanceTime();
      chat = await loadAgain(context, chat, { loadMessages });
      await approveRequest(chat);
      expect(onBooked).toHaveBeenCalledTimes(1);
    });

    it('keeps both replies when the database has the branch that is not selected', async () => {
      const context = setUp('ai-sdk', createCountingScript());
      const { save, loadMessages } = createDatabase();
      let chat = await context.openPage({ loadMessages });
      await sendTexts(chat, 'A');
      void chat.regenerate();
      await advanceTime();
      save(chat);
      chat.selectBranch(chat.state.messages[1]!.id, 0);
      chat = await loadAgain(context, chat, { loadMessages });
      expect(getBranchTexts(chat, 1)).toEqual(['A|reply 1', 'A|reply 2']);
    });

    it('keeps a refused edit as a sibling of the original', async () => {
      const context = setUp('ai-sdk');
      const { save, loadMessages } = createDatabase();
      let chat = await context.openPage({ loadMessages });
      await sendTexts(chat, 'A', 'B');
      save(chat);
      context.server.refuse(503);
      void chat.edit(chat.state.messages[0]!.id, 'A2');
      await advanceTime();
      chat = await loadAgain(context, chat, { loadMessages });
      expect(getBranchTexts(chat, 0)).toEqual(['A|re A|B|re B', 'A2']);
    });

    it('does not reopen an approval that stop() cancelled', async () => {
      const context = setUp('ai-sdk', createBookingScript());
      const { save, loadMessages } = createDatabase();
      let chat = await context.openPage({ loadMessages });
      await sendTexts(chat, 'book');
      save(chat);
      await chat.stop();
      chat = await loadAgain(context, chat, { loadMessages });
      expect(getToolCalls(chat.state.messages)[0]?.status).toBe('cancelled');
    });

    it('keeps every unfinished exchange that the database lacks', async () => {
      const context = setUp('ai-sdk', ({ text }) => concat(of(`half ${text}`), NEVER));
      const { loadMessages } = createDatabase();
      let chat = await context.openPage({ loadMessages });
      for (const text of ['A', 'B']) {
        await sendTexts(chat, text);
        await chat.stop();
      }
      chat = await loadAgain(context, chat, { loadMessages });
      expect(getTexts(chat)).toEqual(['A', 'half A', 'B', 'half B']);
    });
  });

  it('keeps the stored history after a refused edit and two reloads', async () => {
    const { openPage, reloadPage, server } = setUp('ai-sdk');
    const { save, loadMessages } = createDatabase();
    let chat = await openPage({ loadMessages });
    await sendTexts(chat, 'A');
    save(chat);
    server.refuse(503);
    void chat.edit(chat.state.messages[0]!.id, 'A2');
    await advanceTime();
    chat = await reloadPage(await reloadPage(chat, { loadMessages }), { loadMessages });
    expect(getBranchTexts(chat, 0)).toEqual(['A|re A', 'A2']);
  });

  it('does not send the replaced exchange with an edit made during the load', async () => {
    const { openPage, openNow, server } = setUp('ai-sdk');
    const { save, loadMessages } = createDatabase();
    const first = await openPage({ loadMessages });
    await sendTexts(first, 'A', 'B');
    save(first);
    first.close();
    const chat = openNow({ loadMessages });
    void chat.edit(chat.state.messages[0]!.id, 'A2');
    await advanceTime();
    const sentCount = JSON.parse(server.requests.at(-1)!.body).messages.length;
    expect([getTexts(chat), sentCount]).toEqual([['A2', 're A2'], 1]);
  });

  it.each(APPROVAL_PROTOCOLS)(
    '%s: does not offer an approval that another device declined',
    async (protocol) => {
      const { openPage } = setUp(protocol, createBookingScript());
      const { save, loadMessages } = createDatabase();
      const first = await openPage({ loadMessages });
      await sendTexts(first, 'book');
      save(first);
      first.close();
      const otherDevice = await openPage({ loadMessages, storage: undefined });
      expect(otherDevice.state.requests).toHaveLength(1);
      await approveRequest(otherDevice, false);
      save(otherDevice);
      const chat = await openPage({ loadMessages });
      expect([chat.state.requests.length, getTexts(chat)]).toEqual([0, getTexts(otherDevice)]);
    },
  );

  it('keeps a stored open approval when the load fails once', async () => {
    const { openPage, reloadPage } = setUp('ai-sdk', createBookingScript());
    const { loadMessages } = createDatabase();
    let chat = await openPage({ loadMessages });
    await sendTexts(chat, 'book');
    chat = await reloadPage(chat, { loadMessages });
    expect(chat.state.requests).toHaveLength(1);
    chat = await reloadPage(chat, { loadMessages: () => Promise.reject(new Error('offline')) });
    chat = await reloadPage(chat, { loadMessages });
    expect(getToolCalls(chat.state.messages)[0]?.status).toBe('awaiting-confirmation');
  });

  it('keeps an interrupted exchange after a history without ids', async () => {
    const { openPage, reloadPage } = setUp('ai-sdk', () => concat(of('half'), NEVER));
    const loadMessages = () =>
      [
        { role: 'user', content: 'A' },
        { role: 'assistant', content: 're A' },
      ] as const;
    let chat = await openPage({ loadMessages });
    await sendTexts(chat, 'B');
    chat = await reloadPage(chat, { loadMessages });
    expect(getTexts(chat)).toEqual(['A', 're A', 'B', 'half']);
  });

  it.each([true, false])(
    'accepts or rejects { role, parts } without a status (has id: %s)',
    async (hasId) => {
      const { openPage, reloadPage } = setUp('ai-sdk');
      const rows = ['user', 'assistant'].map((role) => ({
        ...(hasId && { id: role }),
        role,
        parts: [{ type: 'text', text: role }],
      }));
      const loadMessages = () => rows as unknown as Message[];
      const first = await openPage({ loadMessages });
      if (first.state.error?.code === 'invalid_request') return;
      const chat = await reloadPage(first, { loadMessages });
      expect([getTexts(chat), chat.state.error]).toEqual([['user', 'assistant'], null]);
    },
  );

  it.each(APPROVAL_PROTOCOLS)(
    '%s: asks a server-rendered approval again, and runs it once',
    async (protocol) => {
      const onBooked = jest.fn();
      const { openPage } = setUp(protocol, createBookingScript(onBooked));
      const { save, loadMessages } = createDatabase();
      const first = await openPage({ storage: undefined });
      await sendTexts(first, 'book');
      save(first);
      const rendered = await openPage({ loadMessages, live: false, storage: undefined });
      const chat = await openPage({ loadMessages, state: cloneJson(rendered.state) });
      await sendTexts(chat, 'next');
      await approveRequest(chat);
      expect([onBooked.mock.calls.length, getTexts(chat).slice(-3)]).toEqual([
        1,
        ['done', 'next', 're next'],
      ]);
    },
  );
});
