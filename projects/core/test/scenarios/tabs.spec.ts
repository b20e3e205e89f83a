import {
  createIndexedDbStorage,
  defineTool,
  getToolCalls,
  toolbox,
  type Conversation,
  type ConversationOptions,
} from 'turnstream';
import { scriptedAgent, splitWords, type Script } from 'turnstream/testing';
import { STORAGES, installFakeBrowser } from '../fake-browser';
import {
  APPROVAL_PROTOCOLS,
  CLIENT_PROTOCOLS,
  advanceTime,
  approveRequest,
  createBookingScript,
  getTexts,
  resolveAfter,
  sendTexts,
  setUp,
} from './pages';

const LONG_REPLY = 'one two three four five six seven eight nine ten';
const longScript: Script = ({ text }) => splitWords(`${text}: ${LONG_REPLY}`);

beforeEach(() => {
  jest.useFakeTimers();
  installFakeBrowser();
});
afterEach(() => {
  jest.clearAllTimers();
  jest.useRealTimers();
});

describe.each(Object.entries(STORAGES))('tabs on %s', (_, createStorage) => {
  function setUpTabs(protocol: string, script?: Script, delayMs = 0) {
    const { server, openPage } = setUp(
      protocol,
      script,
      script && scriptedAgent({ script, delayMs }),
    );
    const openTab = (options?: ConversationOptions) =>
      openPage({ storage: createStorage(), ...options });
    /** The tabs agree with each other, and with a page that loads now. */
    const expectEverywhere = async (tabs: Conversation[], texts: string[]) => {
      const newTab = await openTab({ id: tabs[0]?.state.id ?? undefined });
      for (const tab of [...tabs, newTab]) {
        expect({ texts: getTexts(tab), busy: tab.state.busy }).toEqual({ texts, busy: false });
      }
      newTab.close();
    };
    const countPosts = () => server.requests.filter(({ method }) => method === 'POST').length;
    return { server, openTab, expectEverywhere, countPosts };
  }

  describe.each(CLIENT_PROTOCOLS)('%s', (protocol) => {
    it('shows a reply live in a tab that opens while it streams', async () => {
      const { openTab, expectEverywhere, countPosts } = setUpTabs(protocol, longScript, 100);
      const first = await openTab();
      void first.send('a');
      await advanceTime(500);
      const second = await openTab();
      await advanceTime(200);
      expect(second.state).toMatchObject({ busy: true, error: null });
      expect(getTexts(second)[1]).toMatch(/^a: one two/);
      expect(second.state.messages[1]?.status).toBe('streaming');
      await advanceTime(3000);
      await expectEverywhere([first, second], ['a', `a: ${LONG_REPLY}`]);
      expect(second.state.messages).toEqual(first.state.messages);
      expect(countPosts()).toBe(1);
    });

    it('puts each reply after its own question when both tabs send at once', async () => {
      const { openTab, expectEverywhere, server } = setUpTabs(protocol, longScript, 10);
      const [first, second] = [await openTab(), await openTab()];
      const replies = Promise.all([first.send('a'), second.send('b')]);
      await advanceTime(5000);
      expect((await replies).map(({ text }) => text[0])).toEqual(['a', 'b']);
      const order = getTexts(first)[0] === 'a' ? ['a', 'b'] : ['b', 'a'];
      await expectEverywhere(
        [first, second],
        order.flatMap((text) => [text, `${text}: ${LONG_REPLY}`]),
      );
      expect(server.requests.at(-1)?.body).toContain(`${order[0]}: ${LONG_REPLY}`);
    });

    it('queues a message behind the reply of another tab', async () => {
      const { openTab, expectEverywhere } = setUpTabs(protocol, longScript, 100);
      const [first, second] = [await openTab(), await openTab()];
      void first.send('a');
      await advanceTime(400);
      void second.send('b');
      await advanceTime(100);
      for (const tab of [first, second]) expect(tab.state.messages[2]?.status).toBe('queued');
      await advanceTime(5000);
      await expectEverywhere([first, second], ['a', `a: ${LONG_REPLY}`, 'b', `b: ${LONG_REPLY}`]);
    });

    it('keeps an edit when another tab sends', async () => {
      const { openTab, expectEverywhere } = setUpTabs(protocol);
      const [first, second] = [await openTab(), await openTab()];
      await sendTexts(first, 'a', 'b');
      void first.edit(first.state.messages[0]!.id, 'edited');
      await advanceTime();
      await sendTexts(second, 'c');
      await expectEverywhere([first, second], ['edited', 're edited', 'c', 're c']);
      second.selectBranch(second.state.messages[0]!.id, 0);
      await advanceTime();
      await expectEverywhere([first, second], ['a', 're a', 'b', 're b']);
    });

    it('keeps a reset when another tab sends', async () => {
      const { openTab, expectEverywhere } = setUpTabs(protocol);
      const [first, second] = [await openTab(), await openTab()];
      await sendTexts(first, 'a');
      first.reset();
      await advanceTime();
      await sendTexts(second, 'b');
      await expectEverywhere([first, second], ['b', 're b']);
    });

    it('stops a reply from a tab that watches it', async () => {
      const { openTab, server } = setUpTabs(protocol, longScript, 100);
      const [first, second] = [await openTab(), await openTab()];
      void first.send('a');
      await advanceTime(600);
      await Promise.all([second.stop(), advanceTime()]);
      expect(second.state).toMatchObject({ busy: false, error: null });
      expect(second.state.messages[1]?.status).toBe('stopped');
      expect(second.state.messages).toEqual(first.state.messages);
      expect(server.openStreams).toBe(0);
    });

    it('says that the tab of a reply has closed, and offers a retry', async () => {
      const { openTab, expectEverywhere } = setUpTabs(protocol, longScript, 100);
      const [first, second, third] = [await openTab(), await openTab(), await openTab()];
      void first.send('a');
      await advanceTime(600);
      first.close();
      await advanceTime(500);
      for (const tab of [second, third]) {
        expect(tab.state).toMatchObject({ busy: false, error: { code: 'stream_interrupted' } });
        expect(tab.state.error?.message).toMatch(/tab .* closed/);
        expect(tab.state.messages[1]?.status).toBe('interrupted');
      }
      void third.retry();
      await advanceTime(3000);
      await expectEverywhere([second, third], ['a', `a: ${LONG_REPLY}`]);
      expect(second.state.error).toBeNull();
    });

    it('shows the error of a failed turn in every tab', async () => {
      const { openTab, server, expectEverywhere } = setUpTabs(protocol);
      const [first, second] = [await openTab(), await openTab()];
      server.refuse(500, { method: 'POST' });
      await sendTexts(first, 'a');
      expect(second.state.error).toEqual(first.state.error);
      void second.retry();
      await advanceTime();
      await expectEverywhere([first, second], ['a', 're a']);
      expect([first.state.error, second.state.error]).toEqual([null, null]);
    });

    it('runs a client-side tool once while another tab opens', async () => {
      const execute = jest.fn(() => resolveAfter(1000, 'noted'));
      const tools = () => toolbox([defineTool({ name: 'note', description: 'Notes.', execute })]);
      const { openTab, expectEverywhere } = setUpTabs(protocol, ({ results }) =>
        results.length ? ['done'] : [{ type: 'call', name: 'note', input: {} }],
      );
      const first = await openTab({ tools: tools() });
      await sendTexts(first, 'a');
      const second = await openTab({ tools: tools() });
      await approveRequest(second);
      await advanceTime(3000);
      expect(execute).toHaveBeenCalledTimes(1);
      expect(getToolCalls(second.state.messages)).toMatchObject([{ status: 'success' }]);
      await expectEverywhere([first, second], getTexts(first));
      expect(getTexts(second).at(-1)).toBe('done');
    });
  });

  describe.each(APPROVAL_PROTOCOLS)('an approval on %s', (protocol) => {
    it.each([0, 1])(
      'is claimed once when tab %i approves and the other declines',
      async (index) => {
        const onBooked = jest.fn();
        const { openTab, countPosts } = setUpTabs(protocol, createBookingScript(onBooked));
        const tabs = [await openTab(), await openTab()];
        await sendTexts(tabs[0]!, 'book');
        const results = Promise.all(
          tabs.map((tab, tabIndex) =>
            tab.respond(tab.state.requests[0]!.id, { approved: tabIndex === index }),
          ),
        );
        await advanceTime(1000);
        expect(await results).toEqual([true, false]);
        expect(onBooked).toHaveBeenCalledTimes(index === 0 ? 1 : 0);
        expect(countPosts()).toBe(2);
        expect(tabs[1]!.state).toMatchObject({ requests: [], messages: tabs[0]!.state.messages });
      },
    );

    it('can be answered after its tab has closed', async () => {
      const onBooked = jest.fn();
      const { openTab } = setUpTabs(protocol, createBookingScript(onBooked));
      const [first, second, third] = [await openTab(), await openTab(), await openTab()];
      await sendTexts(first, 'book');
      first.close();
      await Promise.all([approveRequest(second), approveRequest(third)]);
      await advanceTime(1000);
      expect(onBooked).toHaveBeenCalledTimes(1);
      for (const tab of [second, third]) {
        expect(tab.state).toMatchObject({ busy: false, error: null, requests: [] });
        expect(getTexts(tab).at(-1)).toBe('done');
      }
    });
  });

  it.each(['ndjson', 'durable', 'runtime'])(
    'shows a turn of another tab on %s',
    async (protocol) => {
      const { openTab, expectEverywhere } = setUpTabs(protocol);
      const first = await openTab();
      await sendTexts(first, 'a');
      const second = await openTab({ id: first.state.id! });
      await sendTexts(first, 'b');
      await sendTexts(second, 'c');
      await expectEverywhere([first, second], ['a', 're a', 'b', 're b', 'c', 're c']);
    },
  );

  it.each(['durable', 'runtime'])(
    'removes a failed message from every tab on %s when one sends it again',
    async (protocol) => {
      const { openTab, expectEverywhere, server } = setUpTabs(protocol);
      const first = await openTab();
      await sendTexts(first, 'a');
      const second = await openTab({ id: first.state.id! });
      server.refuse(400, { method: 'POST' });
      await sendTexts(first, 'b');
      expect(second.state.messages.at(-1)).toMatchObject({ status: 'failed', undelivered: true });
      void second.retry();
      await advanceTime(1000);
      await expectEverywhere([first, second], ['a', 're a', 'b', 're b']);
    },
  );

  it("remove a message that another tab has queued behind this tab's reply", async () => {
    const { openTab, server } = setUpTabs('ai-sdk', longScript, 100);
    const tabs = [await openTab(), await openTab()] as const;
    await sendTexts(tabs[0], 'A');
    await sendTexts(tabs[1], 'B');
    tabs[0].removeMessage(tabs[0].state.messages.at(-1)!.id);
    await advanceTime(5000);
    for (const tab of tabs) expect(getTexts(tab)).toEqual(['A', `A: ${LONG_REPLY}`]);
    expect(server.requests).toHaveLength(1);
  });

  it('moves a draft to the id that the server gives its conversation', async () => {
    const { openTab } = setUpTabs('runtime', longScript, 100);
    const chat = await openTab();
    chat.updateComposerDraft({ text: 'half' });
    await advanceTime();
    expect((await openTab()).composerDraft.text).toBe('half');
    void chat.send('a');
    (await openTab()).reset();
    await advanceTime(3000);
    expect(getTexts(chat)).toEqual(['a', `a: ${LONG_REPLY}`]);
    expect((await openTab({ id: chat.state.id! })).composerDraft.text).toBe('half');
    expect((await openTab()).composerDraft.text).toBe('');
  });

  it('keeps the text of a first message that fails before its conversation has an id', async () => {
    const { openTab, server } = setUpTabs('runtime');
    const chat = await openTab();
    server.refuse(400, { method: 'POST' });
    await sendTexts(chat, 'a');
    expect((await openTab()).composerDraft.text).toBe('a');
    void chat.retry();
    await advanceTime();
    expect((await openTab()).composerDraft.text).toBe('');
  });

  it('empties every tab on clear(), in the middle of a reply', async () => {
    const { openTab, expectEverywhere, server } = setUpTabs('ai-sdk', longScript, 100);
    const storage = createStorage();
    const [first, second] = [await openTab({ storage }), await openTab()];
    void second.send('a');
    second.updateComposerDraft({ text: 'secret' });
    await advanceTime(500);
    await Promise.all([storage.clear(), advanceTime(3000)]);
    await expectEverywhere([first, second], []);
    expect(server.openStreams).toBe(0);
    second.close();
    for (const tab of [first, await openTab()]) expect(tab.composerDraft.text).toBe('');
  });

  it('shares a composer draft between tabs and reloads, and with no other conversation', async () => {
    const { openTab } = setUpTabs('ai-sdk');
    const [first, second] = [await openTab(), await openTab()];
    const file = new File(['bytes'], 'photo.png', { type: 'image/png' });
    first.updateComposerDraft({ text: 'half', files: [file], answers: { form: { city: 'Par' } } });
    await advanceTime();
    first.close();
    for (const { composerDraft } of [second, await openTab()]) {
      expect(composerDraft).toMatchObject({ text: 'half', answers: { form: { city: 'Par' } } });
      expect(await composerDraft.files[0]?.text()).toBe('bytes');
    }
    expect((await openTab({ id: 'other' })).composerDraft).toMatchObject({ text: '', files: [] });
  });
});

it('is connecting until IndexedDB has been read', async () => {
  const chat = setUp('ndjson').openNow({ storage: createIndexedDbStorage() });
  expect(chat.state.connection).toBe('connecting');
  await advanceTime();
  expect(chat.state.connection).toBe('idle');
});
