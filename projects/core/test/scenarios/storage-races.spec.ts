import {
  createIndexedDbStorage,
  openConversation,
  openConversationList,
  persist,
  type ConversationOptions,
  type ConversationStorage,
  type KeyValueStore,
} from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { scriptedAgent, splitWords, type Script } from 'turnstream/testing';
import { STORAGES, useFakeBrowser } from '../fake-browser';
import { AGENTS } from '../protocols';
import {
  advanceTime,
  approveRequest,
  createBookingScript,
  createDatabase,
  getTexts,
  sendTexts,
  setUp,
} from './pages';

const REPLY = 'one two three four five six seven eight nine ten';
const longScript: Script = ({ text }) => splitWords(`${text}: ${REPLY}`);
const toThread = (...texts: string[]) => texts.flatMap((text) => [text, `${text}: ${REPLY}`]);

const items = useFakeBrowser();

function setUpTabs(createStorage: () => ConversationStorage, script?: Script, delayMs = 100) {
  const { server, openPage, openNow } = setUp(
    'ai-sdk',
    script,
    script && scriptedAgent({ script, delayMs }),
  );
  const openTab = (options?: ConversationOptions) =>
    openPage({ storage: createStorage(), ...options });
  const openList = async () => {
    const agent = AGENTS['ai-sdk']!({ endpoint: 'http://agent.test/ai-sdk' });
    const list = openConversationList(agent, { storage: createStorage() });
    await advanceTime();
    return list;
  };
  return { server, openTab, openNow, openList };
}

describe.each(Object.entries(STORAGES))('on %s', (_, createStorage) => {
  it('runs the messages of three tabs one after another', async () => {
    const { openTab } = setUpTabs(createStorage, longScript, 10);
    const tabs = [await openTab(), await openTab(), await openTab()];
    tabs.forEach((tab, index) => void tab.send(`q${index}`));
    await advanceTime(6000);
    const order = getTexts(tabs[0]!).filter((_text, index) => index % 2 === 0);
    expect(order.toSorted()).toEqual(['q0', 'q1', 'q2']);
    for (const tab of [...tabs, await openTab()]) expect(getTexts(tab)).toEqual(toThread(...order));
  });

  it('keeps the queued message of a tab that closes, and sends it only on retry()', async () => {
    const { openTab } = setUpTabs(createStorage, longScript);
    const [first, second, third] = [await openTab(), await openTab(), await openTab()];
    void first.send('a');
    await advanceTime(300);
    second.send('b').catch(() => undefined);
    await advanceTime();
    second.close();
    await advanceTime(5000);
    for (const { state } of [first, third]) {
      expect(state.messages.map(({ status }) => status)).toEqual([
        'complete',
        'complete',
        'failed',
      ]);
    }
    void third.retry();
    await advanceTime(3000);
    for (const tab of [first, third, await openTab()]) {
      expect(getTexts(tab)).toEqual(toThread('a', 'b'));
    }
  });

  it('recovers a reply in a tab that opens while its owner closes', async () => {
    const { openTab, openNow } = setUpTabs(createStorage, longScript);
    const first = await openTab();
    first.send('a').catch(() => undefined);
    await advanceTime(650);
    const second = openNow({ storage: createStorage() });
    const texts = getTexts(first);
    first.close();
    await advanceTime(2000);
    expect(getTexts(second)).toEqual(texts);
    expect(second.state.busy).toBe(false);
    expect(second.state.messages[1]?.status).toBe('interrupted');
  });

  it('runs an approval once when two tabs answer as its owner closes', async () => {
    const onBooked = jest.fn();
    const { openTab } = setUpTabs(createStorage, createBookingScript(onBooked), 0);
    const [owner, ...tabs] = [await openTab(), await openTab(), await openTab()];
    owner.send('book').catch(() => undefined);
    await advanceTime();
    owner.close();
    const results = tabs.map((tab) => tab.respond(tab.state.requests[0]!.id, { approved: true }));
    await advanceTime(7000);
    expect((await Promise.all(results)).toSorted()).toEqual([false, true]);
    expect(onBooked).toHaveBeenCalledTimes(1);
    for (const { state } of tabs) expect(state).toMatchObject({ busy: false, error: null });
  });

  it('shows starting messages once in two tabs', async () => {
    const { openTab } = setUpTabs(createStorage);
    const options = { messages: [{ role: 'assistant', content: 'hello' }] } as const;
    const [first, second] = [await openTab(options), await openTab(options)];
    await sendTexts(first, 'a');
    await sendTexts(second, 'b');
    for (const tab of [first, second, await openTab(options)]) {
      expect(getTexts(tab)).toEqual(['hello', 'a', 're a', 'b', 're b']);
    }
  });

  it("keeps a running reply when another tab loads the app's older history", async () => {
    const { openTab } = setUpTabs(createStorage, longScript);
    const { loadMessages, save } = createDatabase();
    const first = await openTab({ loadMessages });
    void first.send('a');
    await advanceTime(3000);
    save(first);
    void first.send('b');
    await advanceTime(400);
    const second = await openTab({ loadMessages });
    await advanceTime(3000);
    for (const tab of [first, second]) expect(getTexts(tab)).toEqual(toThread('a', 'b'));
  });

  it.each([false, true])('shows a resumable reply once (owner closes: %s)', async (isClosed) => {
    const server = scriptedAgent({ script: longScript, delayMs: 100 });
    const agent = aiSdk({ endpoint: 'http://agent.test/ai-sdk', fetch: server, resume: true });
    const openTab = async () => {
      const chat = openConversation(agent, { id: 'c', storage: createStorage() });
      await advanceTime();
      return chat;
    };
    const owner = await openTab();
    owner.send('a').catch(() => undefined);
    await advanceTime(300);
    const tabs = [await openTab(), await openTab()];
    if (isClosed) owner.close();
    await advanceTime(5000);
    for (const tab of [...tabs, await openTab()]) {
      expect(getTexts(tab)).toEqual(toThread('a'));
      expect(tab.state).toMatchObject({ busy: false, error: null });
    }
  });

  describe('a page from the back/forward cache', () => {
    const page = new EventTarget();
    beforeEach(() => {
      Object.assign(globalThis, {
        addEventListener: page.addEventListener.bind(page),
        removeEventListener: page.removeEventListener.bind(page),
      });
    });
    afterEach(() => {
      Reflect.deleteProperty(globalThis, 'addEventListener');
      Reflect.deleteProperty(globalThis, 'removeEventListener');
    });

    /** A cached page gets no messages. */
    async function runWhileCached(action: () => Promise<unknown>): Promise<void> {
      await advanceTime(2000);
      const postMessage = jest.spyOn(BroadcastChannel.prototype, 'postMessage').mockReturnValue();
      await action();
      await advanceTime(2000);
      postMessage.mockRestore();
      page.dispatchEvent(Object.assign(new Event('pageshow'), { persisted: true }));
      await advanceTime();
    }

    it('does not show or write back what was cleared', async () => {
      const { openTab } = setUpTabs(createStorage);
      const chat = await openTab();
      await sendTexts(chat, 'secret');
      chat.updateComposerDraft({ text: 'secret' });
      await runWhileCached(() => Promise.all([createStorage().clear(), advanceTime()]));
      expect([getTexts(chat), chat.composerDraft.text]).toEqual([[], '']);
      await sendTexts(chat, 'b');
      expect(getTexts(await openTab())).toEqual(['b', 're b']);
    });

    it('shows what another tab has changed', async () => {
      const { openTab } = setUpTabs(createStorage);
      const [other, chat] = [await openTab(), await openTab()];
      await sendTexts(other, 'a');
      await runWhileCached(async () => {
        other.setMessages([]);
        await sendTexts(other, 'b');
      });
      await sendTexts(chat, 'c');
      for (const tab of [other, chat, await openTab()]) {
        expect(getTexts(tab)).toEqual(['b', 're b', 'c', 're c']);
      }
    });
  });

  it('runs an approval with the arguments that a watching tab has edited', async () => {
    const { openTab, server } = setUpTabs(createStorage, createBookingScript(), 0);
    const [owner, chat] = [await openTab(), await openTab()];
    void owner.send('book');
    await advanceTime();
    void chat.respond(chat.state.requests[0]!.id, { approved: true, input: { city: 'Rome' } });
    await advanceTime();
    expect(server.requests.at(-1)?.body).toContain('Rome');
    expect(chat.state.messages).toEqual(owner.state.messages);
  });

  it('keeps a draft when its conversation closes before it has been read', async () => {
    const { openTab, openNow } = setUpTabs(createStorage);
    const chat = openNow({ storage: createStorage() });
    chat.updateComposerDraft({ text: 'half' });
    chat.close();
    await advanceTime();
    expect((await openTab()).composerDraft.text).toBe('half');
  });

  it('removes a conversation from an open list on reset()', async () => {
    const { openTab, openList } = setUpTabs(createStorage);
    const chat = await openTab();
    await sendTexts(chat, 'a');
    const list = await openList();
    expect(list.state.items).toHaveLength(1);
    chat.reset();
    await advanceTime();
    expect(list.state.items).toEqual([]);
  });

  it('removes the title of an unsent first message with that message', async () => {
    const { openPage, server } = setUp('durable');
    const agent = AGENTS['durable']!({ endpoint: 'http://agent.test/durable' });
    const list = openConversationList(agent, { storage: createStorage() });
    const chat = await openPage({ storage: createStorage() });
    server.refuse(403, { method: 'POST' });
    await sendTexts(chat, 'secret');
    expect(list.state.items).toMatchObject([{ title: 'secret' }]);
    chat.removeMessage(chat.state.messages[0]!.id);
    await advanceTime();
    expect(list.state.items).toEqual([]);
  });

  it('leaves nothing of a tab that closes before it hears of clear()', async () => {
    const { openTab } = setUpTabs(createStorage, longScript);
    const chat = await openTab();
    chat.send('a').catch(() => undefined);
    await advanceTime(650);
    void createStorage().clear();
    chat.updateComposerDraft({ text: 'secret' });
    chat.close();
    await advanceTime(2000);
    const next = await openTab();
    expect([getTexts(next), next.composerDraft.text]).toEqual([[], '']);
  });

  it('does not store a reply whose user message another tab has just removed', async () => {
    const { openTab } = setUpTabs(createStorage);
    const [first, second] = [await openTab(), await openTab()];
    await sendTexts(first, 'a');
    await advanceTime(2000);
    second.setMessages([]);
    first.regenerate().catch(() => undefined);
    await advanceTime(3000);
    expect(getTexts(await openTab())).toEqual(getTexts(first));
    expect(getTexts(second)).toEqual(getTexts(first));
  });

  it('does not ask the server for its list after clear()', async () => {
    const server = scriptedAgent({ script: () => ['ok'] });
    const agent = AGENTS['runtime']!({ endpoint: 'http://agent.test/runtime', fetch: server });
    const storage = createStorage();
    const { openPage } = setUp('runtime', undefined, server);
    await sendTexts(await openPage({ storage }), 'a');
    const list = openConversationList(agent, { storage });
    await advanceTime();
    const otherCatalog = storage.getCatalog(agent);
    for (const title of ['x', 'y']) otherCatalog.rename('other', title).subscribe();
    void storage.clear();
    await advanceTime(1000);
    expect(list.state.items).toEqual([]);
  });
});

describe('IndexedDB', () => {
  const createLegacyStorage = () => persist(localStorage);

  it('keeps newer messages, title and draft when an old entry is imported again', async () => {
    const onBooked = jest.fn();
    const { openTab, openList } = setUpTabs(
      createIndexedDbStorage,
      createBookingScript(onBooked),
      0,
    );
    const legacy = await openTab({ storage: createLegacyStorage() });
    legacy.send('book').catch(() => undefined);
    legacy.updateComposerDraft({ text: 'old' });
    await advanceTime();
    legacy.close();
    const oldItems = [...items];
    const chat = await openTab();
    await approveRequest(chat);
    chat.updateComposerDraft({ text: 'new' });
    await advanceTime();
    chat.close();
    for (const [key, value] of oldItems) items.set(key, value);
    const next = await openTab();
    expect(next.state).toMatchObject({ messages: chat.state.messages, requests: [] });
    expect(next.composerDraft.text).toBe('new');
    expect((await openList()).state.items).toHaveLength(1);
    expect(items.size).toBe(0);
  });

  it('imports what a tab on localStorage writes after the first import', async () => {
    const storage = createIndexedDbStorage();
    const { openTab } = setUpTabs(() => storage);
    await openTab({ id: 'other' });
    await sendTexts(await openTab({ storage: createLegacyStorage() }), 'a');
    await sendTexts(await openTab(), 'b');
    const next = await openTab({ storage: createIndexedDbStorage() });
    expect(getTexts(next)).toEqual(['a', 're a', 'b', 're b']);
    expect(items.size).toBe(0);
  });

  it('imports nothing that another tab clears during the import', async () => {
    const { openTab, openNow, openList } = setUpTabs(createIndexedDbStorage);
    const storage = createIndexedDbStorage();
    (await openTab({ storage })).close();
    const legacy = await openTab({ storage: createLegacyStorage() });
    await sendTexts(legacy, 'secret');
    legacy.close();
    openNow({ storage: createIndexedDbStorage() });
    void storage.clear();
    await advanceTime(2000);
    expect(getTexts(await openTab())).toEqual([]);
    expect((await openList()).state.items).toEqual([]);
  });

  it('opens a new connection when the browser has closed one without an event', async () => {
    const { openTab } = setUpTabs(createIndexedDbStorage);
    const transaction = jest.spyOn(IDBDatabase.prototype, 'transaction');
    const chat = await openTab();
    (transaction.mock.contexts[0] as IDBDatabase).close();
    await sendTexts(chat, 'a');
    expect(chat.state.error).toBeNull();
    expect(getTexts(await openTab())).toEqual(['a', 're a']);
  });

  it('opens the database again when the first attempt fails', async () => {
    const { openTab } = setUpTabs(createIndexedDbStorage);
    await sendTexts(await openTab(), 'a');
    jest.spyOn(indexedDB, 'open').mockImplementationOnce(() => {
      throw new DOMException('The connection was lost.', 'UnknownError');
    });
    const chat = await openTab();
    expect([getTexts(chat), chat.state.error]).toEqual([['a', 're a'], null]);
  });
});

describe('a key-value store', () => {
  const toFileMessage = (id: string, length: number) =>
    ({
      id,
      role: 'user',
      status: 'complete',
      parts: [{ type: 'file', mediaType: 'image/png', url: `data:;base64,${id.repeat(length)}` }],
    }) as const;

  function setUpStore() {
    const limits = { capacity: Infinity, failureCount: 0 };
    const store: KeyValueStore = {
      getItem: (key) => items.get(key),
      removeItem: (key) => items.delete(key),
      setItem(key, value) {
        if (limits.failureCount-- > 0) throw new Error('The network is down.');
        const length = [...new Map([...items, [key, value]]).values()].join('').length;
        if (length > limits.capacity) throw new DOMException('Full.', 'QuotaExceededError');
        items.set(key, value);
      },
    };
    const tabs = setUpTabs(() => persist(store));
    const getStoredFileIds = async () =>
      (await tabs.openTab()).state.messages
        .filter(({ parts }) => parts.some((part) => part.type === 'file' && part.url))
        .map(({ id }) => id);
    return { ...tabs, limits, getStoredFileIds };
  }

  it('leaves out a new file, and not a larger one that is stored', async () => {
    const { openTab, limits, getStoredFileIds } = setUpStore();
    limits.capacity = 10_000;
    const chat = await openTab();
    chat.appendMessages([toFileMessage('A', 6000)]);
    await advanceTime();
    chat.appendMessages([toFileMessage('B', 5000)]);
    await advanceTime();
    expect(await getStoredFileIds()).toEqual(['A']);
    expect(chat.state.error?.message).toMatch(/attachment could not be saved/);
  });

  it('keeps its files through a write that fails once', async () => {
    const { openTab, limits, getStoredFileIds } = setUpStore();
    const chat = await openTab();
    chat.appendMessages([toFileMessage('A', 6000)]);
    await advanceTime();
    limits.failureCount = 1;
    await sendTexts(chat, 'a');
    expect(await getStoredFileIds()).toEqual(['A']);
  });

  it('stores a file of the same size once there is room', async () => {
    const { openTab, limits, getStoredFileIds } = setUpStore();
    limits.capacity = 10_000;
    const chat = await openTab();
    chat.appendMessages([toFileMessage('A', 6000), toFileMessage('B', 6000)]);
    await advanceTime();
    chat.reset();
    chat.appendMessages([toFileMessage('C', 6000)]);
    await advanceTime();
    expect(await getStoredFileIds()).toEqual(['C']);
  });

  it('saves a draft and a title that did not fit, once there is room', async () => {
    const { openTab, openList, limits } = setUpStore();
    const chat = await openTab();
    limits.capacity = 0;
    await sendTexts(chat, 'a');
    chat.updateComposerDraft({ text: 'half' });
    await advanceTime();
    limits.capacity = Infinity;
    chat.close();
    expect((await openTab()).composerDraft.text).toBe('half');
    expect((await openList()).state.items).toMatchObject([{ title: 'a' }]);
  });
});

it('empties a sent draft in a tab that opens before the write is visible', async () => {
  const { openTab } = setUpTabs(() => persist(localStorage));
  const first = await openTab();
  first.updateComposerDraft({ text: 'sent' });
  await advanceTime();
  const staleItems = [...items];
  first.updateComposerDraft({ text: '' });
  for (const [key, value] of staleItems) items.set(key, value);
  await advanceTime(0);
  const second = await openTab();
  await advanceTime();
  expect([first.composerDraft.text, second.composerDraft.text]).toEqual(['', '']);
});
