import { openConversationList, persist } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { useFakeBrowser } from '../../test/fake-browser';
import { advanceTime, createAsyncStore, getTexts, setUp } from '../../test/scenarios/pages';
import { acquireLock } from './acquire-lock';

const LOCK_NAME = 'turnstream-store-lock:turnstream';
const items = useFakeBrowser();
const createStorage = () => persist(createAsyncStore(localStorage));

function setUpTabs() {
  const { openPage } = setUp('ai-sdk');
  return async (id = 'c') => {
    const chat = await openPage({ id, storage: createStorage() });
    await advanceTime(500);
    return chat;
  };
}

describe('tabs on an asynchronous store', () => {
  it('keep both messages of two simultaneous writes', async () => {
    const openTab = setUpTabs();
    for (const [index, tab] of [await openTab(), await openTab()].entries()) {
      tab.appendMessages([{ role: 'user', content: `${index}` }]);
    }
    await advanceTime(1000);
    expect(getTexts(await openTab()).toSorted()).toEqual(['0', '1']);
  });

  it('list and clear two conversations that start simultaneously', async () => {
    const openTab = setUpTabs();
    for (const tab of [await openTab('a'), await openTab('b')]) {
      tab.appendMessages([{ role: 'user', content: 'secret' }]);
    }
    await advanceTime(1000);
    const storage = createStorage();
    const list = openConversationList(aiSdk({ endpoint: 'http://agent.test/ai-sdk' }), { storage });
    await advanceTime(1000);
    expect(list.state.items.map(({ id }) => id).toSorted()).toEqual(['a', 'b']);
    void storage.clear();
    await advanceTime(1000);
    expect(items).toEqual(new Map());
  });

  it('save without the lock where IndexedDB is blocked', async () => {
    jest.spyOn(indexedDB, 'open').mockImplementation(() => {
      throw new DOMException('Access is denied.', 'SecurityError');
    });
    const openTab = setUpTabs();
    (await openTab()).appendMessages([{ role: 'user', content: 'a' }]);
    await advanceTime(1000);
    expect(getTexts(await openTab())).toEqual(['a']);
  });

  it('wait only once for a lock that a frozen tab holds', async () => {
    const chat = await setUpTabs()();
    const frozenTab = acquireLock(LOCK_NAME).subscribe();
    await advanceTime();
    for (const text of ['a', 'ab', 'abc']) {
      chat.updateComposerDraft({ text });
      await advanceTime();
    }
    void chat.send('abc');
    await advanceTime(6000);
    expect(getTexts(chat)).toEqual(['abc', 're abc']);

    // Once the lock has been available, writes wait for it again.
    frozenTab.unsubscribe();
    await advanceTime(1000);
    acquireLock(LOCK_NAME).subscribe();
    await advanceTime();
    chat.updateComposerDraft({ text: 'locked' });
    await advanceTime(1000);
    expect([...items.values()].join()).not.toContain('locked');
  });

  it('write every pending save at pagehide, without waiting for the lock', async () => {
    const page = new EventTarget();
    const addEventListener = page.addEventListener.bind(page);
    const removeEventListener = page.removeEventListener.bind(page);
    Object.assign(globalThis, { addEventListener, removeEventListener });
    const storage = persist({
      ...localStorage,
      getItem: (key) => Promise.resolve(localStorage.getItem(key)),
    });
    const { openPage } = setUp('ai-sdk');
    const chats = [await openPage({ id: 'a', storage }), await openPage({ id: 'b', storage })];
    for (const name of ['addEventListener', 'removeEventListener']) {
      Reflect.deleteProperty(globalThis, name);
    }
    for (const [index, chat] of chats.entries()) {
      for (const text of ['t', 'ty', `typed ${index}`]) chat.updateComposerDraft({ text });
    }
    // A page that unloads runs microtasks, but gets no more IndexedDB events.
    page.dispatchEvent(new Event('pagehide'));
    for (let count = 0; count < 100; count++) await Promise.resolve();
    expect([...items.values()].join().match(/typed \d/g)).toEqual(['typed 0', 'typed 1']);
  });

  it("are emptied by another tab's clear(), and write nothing back", async () => {
    const chat = await setUpTabs()();
    chat.send('secret').catch(() => undefined);
    await advanceTime(1000);
    chat.appendMessages([{ role: 'user', content: 'secret' }]);
    void createStorage().clear();
    await advanceTime(1000);
    expect([getTexts(chat), items]).toEqual([[], new Map()]);
  });
});
