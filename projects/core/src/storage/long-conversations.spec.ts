import { openDB } from 'idb';
import {
  createIndexedDbStorage,
  persist,
  type Conversation,
  type ConversationStorage,
  type KeyValueStore,
} from 'turnstream';
import { STORAGES, useFakeBrowser } from '../../test/fake-browser';
import {
  advanceTime,
  createAsyncStore,
  getTexts,
  sendTexts,
  setUp,
} from '../../test/scenarios/pages';

const DATABASE_NAME = 'turnstream:turnstream';
const KEY = `turnstream:${encodeURIComponent('http://agent.test/ai-sdk')}:c`;
const HISTORY = Array.from({ length: 300 }, (_, index) => ({
  id: `m${index}`,
  role: index % 2 ? ('assistant' as const) : ('user' as const),
  content: `<${index}>\n${'x'.repeat(200)}`,
}));

const items = useFakeBrowser();

async function setUpHistory(createStorage: () => ConversationStorage) {
  const { openPage } = setUp('ai-sdk');
  const openTab = async (storage = createStorage()) => {
    const tab = await openPage({ storage });
    await advanceTime(500);
    return tab;
  };
  const chat = await openTab();
  chat.appendMessages(HISTORY);
  await advanceTime(500);
  return { chat, openTab };
}

async function runWithTimers<T>(run: () => Promise<T>): Promise<T> {
  return (await Promise.all([run(), advanceTime()]))[0];
}

function readRecords(storeName: string): Promise<string[]> {
  return runWithTimers(async () => {
    const database = await openDB(DATABASE_NAME);
    return database.getAll(storeName).finally(() => database.close());
  });
}

function expectSameMessages(actual: Conversation, expected: Conversation): void {
  expect(actual.state).toMatchObject({ messages: expected.state.messages, error: null });
}

describe.each(Object.entries(STORAGES))('a long conversation in %s', (name, createStorage) => {
  const dumpStorage = async () =>
    (name === 'IndexedDB'
      ? [...(await readRecords('segments')), ...(await readRecords('nodes'))]
      : [...items.values()]
    ).join();

  it('opens complete after sends, an edit and a branch switch', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    await sendTexts(chat, 'a', 'b');
    expectSameMessages(await openTab(), chat);
    void chat.edit('m298', 'edited');
    await advanceTime(500);
    expectSameMessages(await openTab(), chat);
    chat.selectBranch(chat.state.messages[298]!.id, 0);
    await advanceTime();
    expectSameMessages(await openTab(), chat);
    expect(getTexts(chat).slice(300)).toEqual(['a', 're a', 'b', 're b']);
  });

  it('keeps the messages of two tabs', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    const other = await openTab();
    for (const [index, tab] of [chat, other, other, chat].entries()) {
      await sendTexts(tab, `${index}`);
      await advanceTime(300);
    }
    expect(chat.state.messages).toHaveLength(308);
    expectSameMessages(await openTab(), chat);
  });

  it('keeps no text of a deleted message', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    await sendTexts(chat, 'secret');
    chat.setMessages(chat.state.messages.slice(0, 298));
    await advanceTime(500);
    expect(await dumpStorage()).toMatch(/<297>/);
    expect(await dumpStorage()).not.toMatch(/<298>|<299>|secret/);
    expectSameMessages(await openTab(), chat);
    chat.reset();
    await advanceTime(500);
    expect(await dumpStorage()).toBe('');
  });

  it('keeps no text that was replaced under the same message id', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    const parts = [{ type: 'text', text: 'redacted' }] as const;
    chat.setMessages(chat.state.messages.with(299, { ...chat.state.messages[299]!, parts }));
    await advanceTime(500);
    expect(await dumpStorage()).toMatch(/redacted/);
    expect(await dumpStorage()).not.toMatch(/<299>/);
    expectSameMessages(await openTab(), chat);
  });
});

describe('IndexedDB segments', () => {
  it('replace the records of a long conversation, and a turn rewrites none', async () => {
    const { chat } = await setUpHistory(createIndexedDbStorage);
    const segments = await readRecords('segments');
    expect(segments.length).toBeLessThan(10);
    expect(await readRecords('nodes')).toEqual([]);
    await sendTexts(chat, 'a');
    expect(await readRecords('segments')).toEqual(segments);
    expect(await readRecords('nodes')).toHaveLength(2);
  });

  it('lose nothing, and restore no deleted message, if a compaction fails midway', async () => {
    const { chat, openTab } = await setUpHistory(createIndexedDbStorage);
    const segments = await readRecords('segments');
    const put = Reflect.get(IDBObjectStore.prototype, 'put');
    let segmentCount = 0;
    jest.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(function (
      this: IDBObjectStore,
      ...parameters
    ) {
      if (this.name === 'segments' && ++segmentCount > 1) throw new Error('The disk is full.');
      return put.apply(this, parameters);
    });
    chat.setMessages(chat.state.messages.slice(2));
    await advanceTime(500);
    expect(segmentCount).toBe(2);
    expect(await readRecords('segments')).toEqual(segments);
    expectSameMessages(await openTab(), chat);
  });

  it('drop a deleted message at the next load if its compaction did not run', async () => {
    const { chat, openTab } = await setUpHistory(createIndexedDbStorage);
    const getAll = jest.spyOn(IDBObjectStore.prototype, 'getAll').mockImplementation(() => {
      throw new Error('The page has unloaded.');
    });
    chat.setMessages(chat.state.messages.slice(0, 298));
    await advanceTime(500);
    getAll.mockRestore();
    expect((await readRecords('segments')).join()).toMatch(/<299>/);
    expectSameMessages(await openTab(), chat);
    expect((await readRecords('segments')).join()).not.toMatch(/<298>|<299>/);
  });

  it('drop replaced text at the next load if its compaction did not run', async () => {
    const { chat, openTab } = await setUpHistory(createIndexedDbStorage);
    const getAll = jest.spyOn(IDBObjectStore.prototype, 'getAll').mockImplementation(() => {
      throw new Error('The page has unloaded.');
    });
    chat.setMessages(chat.state.messages.with(299, { ...chat.state.messages[299]!, parts: [] }));
    await advanceTime(500);
    getAll.mockRestore();
    expect((await readRecords('segments')).join()).toMatch(/<299>/);
    expectSameMessages(await openTab(), chat);
    expect((await readRecords('segments')).join()).not.toMatch(/<299>/);
  });

  it('keep no Blob of a file that was removed from its message', async () => {
    const { chat } = await setUpHistory(createIndexedDbStorage);
    const parts = [{ type: 'file', mediaType: 'image/png', url: 'data:;base64,AAAA' }] as const;
    chat.appendMessages([{ id: 'file', role: 'user', status: 'complete', parts }]);
    await advanceTime(500);
    expect(await readRecords('files')).toHaveLength(1);
    chat.setMessages(chat.state.messages.with(300, { ...chat.state.messages[300]!, parts: [] }));
    await advanceTime(500);
    expect(await readRecords('files')).toEqual([]);
  });

  it('keep a corrupt record, and no text of a deleted message', async () => {
    const { chat, openTab } = await setUpHistory(createIndexedDbStorage);
    await runWithTimers(async () => {
      const database = await openDB(DATABASE_NAME);
      await database.put('nodes', '#', [KEY, 'corrupt']);
      database.close();
    });
    chat.setMessages(chat.state.messages.slice(0, 298));
    await advanceTime(500);
    expect(await readRecords('nodes')).toEqual(['#']);
    expect((await readRecords('segments')).join()).not.toMatch(/<298>|<299>/);
    expect(getTexts(await openTab())).toEqual(getTexts(chat));
  });

  it('open all but a corrupt line, and keep that line', async () => {
    const { chat, openTab } = await setUpHistory(createIndexedDbStorage);
    chat.close();
    await runWithTimers(async () => {
      const database = await openDB(DATABASE_NAME);
      const cursor = (await database.transaction('segments', 'readwrite').store.openCursor())!;
      await cursor.update(`#${cursor.value}`);
      database.close();
    });
    const damaged = await openTab();
    expect(damaged.state.error?.message).toMatch(/corrupt/);
    expect(damaged.state.messages).toHaveLength(299);
    damaged.setMessages(damaged.state.messages.slice(0, 10));
    await advanceTime(500);
    expect((await readRecords('segments'))[0]).toMatch(/^#.*<0>/);
    expect((await readRecords('segments')).join()).not.toMatch(/<299>/);
    expect((await openTab()).state.messages).toHaveLength(10);
  });

  it('are added to a database of schema version 1, which still opens', async () => {
    const parts = [{ type: 'text', text: 'old' }];
    const message = { id: 'm', role: 'user', status: 'complete', parts };
    await runWithTimers(async () => {
      const database = await openDB(DATABASE_NAME, 1, {
        upgrade(created) {
          for (const name of ['nodes', 'files', 'attributes']) created.createObjectStore(name);
        },
      });
      const head = '{"version":2,"turns":[],"requests":[],"nodes":[]}';
      await database.put('attributes', head, ['head', KEY]);
      const node = JSON.stringify({ message, parentId: null, sequence: 1 });
      await database.put('nodes', node, [KEY, 'm']);
      database.close();
    });
    const { openTab } = await setUpHistory(createIndexedDbStorage);
    expect(getTexts(await openTab())).toEqual(['old', ...HISTORY.map(({ content }) => content)]);
  });
});

describe('the journal of a key-value store', () => {
  const createStorage = () => persist(localStorage);
  const findJournal = () => [...items].find(([key]) => key.endsWith(':journal'));

  it('keeps the writes of a turn short, also after a reload and with a draft', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    chat.close();
    const reopened = await openTab();
    const setItem = jest.spyOn(localStorage, 'setItem');
    for (const text of ['a', 'b']) {
      reopened.updateComposerDraft({ text });
      reopened.updateComposerDraft({ text: '' });
      await sendTexts(reopened, text);
    }
    expect(Math.max(...setItem.mock.calls.map(([, value]) => value.length))).toBeLessThan(3000);
    expectSameMessages(await openTab(), reopened);
  });

  it('moves into the snapshot when it has grown, and is ignored if its removal fails', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    await sendTexts(chat, 'a');
    const journal = findJournal()!;
    chat.appendMessages([{ role: 'user', content: 'y'.repeat(10_000) }]);
    expect(findJournal()).toBeUndefined();
    items.set(...journal);
    expectSameMessages(await openTab(), chat);
  });

  it.each([false, true])(
    'is removed by the next save if its removal fails (reload: %s)',
    async (isReloaded) => {
      const { chat, openTab } = await setUpHistory(createStorage);
      await sendTexts(chat, 'secret');
      const removeItem = jest.spyOn(localStorage, 'removeItem').mockImplementation(() => {
        throw new Error('The store is unavailable.');
      });
      chat.setMessages(chat.state.messages.slice(0, 2));
      if (isReloaded) chat.close();
      await advanceTime();
      removeItem.mockRestore();
      await sendTexts(isReloaded ? await openTab() : chat, 'a');
      expect([...items.values()].join()).not.toMatch(/secret/);
    },
  );

  it('grows further if the store has no space for it beside a new snapshot', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    const url = `data:image/png;base64,${'A'.repeat(40_000)}`;
    const parts = [{ type: 'file', mediaType: 'image/png', url }] as const;
    chat.appendMessages([{ id: 'file', role: 'user', status: 'complete', parts }]);
    chat.appendMessages([{ role: 'user', content: 'y'.repeat(7000) }]);
    expect(findJournal()).toBeDefined();
    const getLength = (entries: Map<string, string>) => [...entries.values()].join().length;
    const quota = getLength(items) + 6000;
    jest.spyOn(localStorage, 'setItem').mockImplementation((key, value) => {
      if (getLength(new Map(items).set(key, value)) > quota) {
        throw new DOMException('The store is full.', 'QuotaExceededError');
      }
      items.set(key, value);
    });
    chat.appendMessages([{ role: 'user', content: 'z'.repeat(4000) }]);
    expect(chat.state.error).toBeNull();
    expectSameMessages(await openTab(), chat);
  });

  it('is not missed by a read during which another tab writes a snapshot', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    await sendTexts(chat, 'a');
    const store: KeyValueStore = {
      ...localStorage,
      getItem(key) {
        if (key === findJournal()?.[0]) {
          chat.appendMessages([{ role: 'user', content: 'y'.repeat(10_000) }]);
        }
        return localStorage.getItem(key);
      },
    };
    expectSameMessages(await openTab(persist(store)), chat);
    expect(chat.state.messages).toHaveLength(303);
  });

  it('merges the messages of tabs that are not live', async () => {
    const { chat, openTab } = await setUpHistory(() => persist(createAsyncStore(localStorage)));
    const other = await openTab();
    for (const [index, tab] of [chat, other, chat].entries()) {
      await sendTexts(tab, `${index}`);
      await advanceTime(500);
    }
    const texts = getTexts(await openTab());
    expect(texts.slice(300).toSorted()).toEqual(['0', '1', '2', 're 0', 're 1', 're 2']);
  });

  it('is imported into IndexedDB', async () => {
    const { chat, openTab } = await setUpHistory(createStorage);
    await sendTexts(chat, 'a');
    chat.close();
    expect(findJournal()).toBeDefined();
    expectSameMessages(await openTab(createIndexedDbStorage()), chat);
    expect(items.size).toBe(0);
  });
});
