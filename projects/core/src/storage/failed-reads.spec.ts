import { take } from 'rxjs';
import {
  createIndexedDbStorage,
  persist,
  type Conversation,
  type ConversationOptions,
} from 'turnstream';
import { useFakeBrowser } from '../../test/fake-browser';
import {
  advanceTime,
  approveRequest,
  createBookingScript,
  getTexts,
  sendTexts,
  setUp,
} from '../../test/scenarios/pages';

const items = useFakeBrowser();

function throwConnectionError(): never {
  throw new DOMException('The connection was lost.', 'UnknownError');
}

const failReads = () =>
  jest.spyOn(localStorage, 'getItem').mockImplementation(throwConnectionError);

/** The first attempt fails where the stored history is needed. */
async function sendWithoutHistory(chat: Conversation, text: string): Promise<void> {
  await sendTexts(chat, text);
  void chat.retry();
  await advanceTime();
}

describe.each([
  {
    name: 'IndexedDB',
    createStorage: () => createIndexedDbStorage(),
    startOutage: () => jest.spyOn(indexedDB, 'open').mockImplementation(throwConnectionError),
  },
  { name: 'localStorage', createStorage: () => persist(localStorage), startOutage: failReads },
  {
    name: 'a store without live tabs',
    createStorage: () =>
      persist({ ...localStorage, getItem: (key: string) => localStorage.getItem(key) }),
    startOutage: failReads,
  },
])('after a failed read of $name', ({ name, createStorage, startOutage }) => {
  async function setUpOutage(texts: string[], options?: ConversationOptions, draftText = 'stored') {
    const onBooked = jest.fn();
    const { openPage, server } = setUp('ai-sdk', createBookingScript(onBooked));
    const openTab = () => openPage({ storage: createStorage(), ...options });
    const earlier = await openTab();
    for (const text of texts) {
      earlier.send(text).catch(() => undefined);
      await advanceTime();
    }
    earlier.updateComposerDraft({ text: draftText });
    earlier.close();
    await advanceTime(2000);
    const outage = startOutage();
    const chat = await openTab();
    expect(chat.state.error?.code).toBe('storage_error');
    return { chat, openTab, server, onBooked, endOutage: () => outage.mockRestore() };
  }

  it('a keystroke restores the history and the draft, and the next send has that history', async () => {
    const { chat, openTab, server, endOutage } = await setUpOutage(['a']);
    endOutage();
    chat.updateComposerDraft({ text: 'typed' });
    await advanceTime();
    expect([getTexts(chat), chat.state.error]).toEqual([['a', 're a'], null]);
    await sendTexts(chat, 'b');
    expect(server.requests.at(-1)?.body).toContain('re a');
    const next = await openTab();
    expect(getTexts(next)).toEqual(['a', 're a', 'b', 're b']);
    expect(next.composerDraft.text).toBe('stored typed');
  });

  it('a send reads the storage again, and has the stored history', async () => {
    const { chat, openTab, server, endOutage } = await setUpOutage(['a']);
    endOutage();
    await sendTexts(chat, 'b');
    expect(server.requests.at(-1)?.body).toContain('re a');
    for (const tab of [chat, await openTab()]) {
      expect([getTexts(tab), tab.state.error]).toEqual([['a', 're a', 'b', 're b'], null]);
    }
  });

  it('a send fails while the history is unreadable, and retry() has it afterwards', async () => {
    const { chat, openTab, server, endOutage } = await setUpOutage(['a']);
    await sendTexts(chat, 'b');
    expect(server.requests).toHaveLength(1);
    expect(chat.state).toMatchObject({
      messages: [{ status: 'failed', undelivered: true }],
      error: { code: 'storage_error', retryable: true },
      busy: false,
    });
    endOutage();
    void chat.retry();
    await advanceTime();
    expect(server.requests.at(-1)?.body).toContain('re a');
    for (const tab of [chat, await openTab()]) {
      expect([getTexts(tab), tab.state.error]).toEqual([['a', 're a', 'b', 're b'], null]);
    }
  });

  it('the next attempts are sent if the storage stays unreadable', async () => {
    const { chat } = await setUpOutage(['a']);
    await sendWithoutHistory(chat, 'b');
    await sendTexts(chat, 'c');
    expect(getTexts(chat)).toEqual(['b', 're b', 'c', 're c']);
  });

  it('a listener can retry as soon as the first attempt has failed', async () => {
    const { chat } = await setUpOutage(['a']);
    chat.turns$.pipe(take(1)).subscribe(() => void chat.retry());
    await sendTexts(chat, 'b');
    expect(getTexts(chat)).toEqual(['b', 're b']);
  });

  it.each([{ id: undefined }, { loadMessages: () => [] }])(
    'a send with %o needs no stored history',
    async (options) => {
      const { chat } = await setUpOutage([], options);
      await sendTexts(chat, 'b');
      expect(getTexts(chat)).toEqual(['b', 're b']);
    },
  );

  it.each(['refresh', 'close'] as const)('%s() applies setMessages([])', async (method) => {
    const { chat, openTab, endOutage } = await setUpOutage(['a']);
    chat.setMessages([]);
    await advanceTime();
    endOutage();
    chat[method]();
    await advanceTime();
    expect([getTexts(chat), getTexts(await openTab())]).toEqual([[], []]);
  });

  it.each(['refresh', 'close'] as const)('%s() merges extra', async (method) => {
    const { chat, openTab, endOutage } = await setUpOutage(['a']);
    chat.appendMessages([{ role: 'user', content: 'b' }], { topic: 'trains' });
    await advanceTime();
    endOutage();
    chat[method]();
    await advanceTime();
    expect((await openTab()).state.extra).toEqual({ finishReason: 'stop', topic: 'trains' });
  });

  it("close() leaves nothing when it races another tab's clear()", async () => {
    const { chat, openTab, endOutage } = await setUpOutage(['a']);
    await sendTexts(chat, 'secret');
    chat.updateComposerDraft({ text: 'secret' });
    await advanceTime();
    endOutage();
    void createStorage().clear();
    chat.close();
    await advanceTime(2000);
    const next = await openTab();
    expect([getTexts(next), next.composerDraft.text]).toEqual([[], '']);
  });

  it.each(['refresh', 'close'] as const)('%s() saves what was sent meanwhile', async (method) => {
    const { chat, openTab, endOutage } = await setUpOutage(['a', 'b']);
    await sendWithoutHistory(chat, 'a');
    endOutage();
    chat[method]();
    await advanceTime();
    const expected = ['a', 're a', 'b', 're b', 'a', 're a'];
    expect(getTexts(await openTab())).toEqual(expected);
    expect(getTexts(chat)).toEqual(method === 'close' ? ['a', 're a'] : expected);
  });

  it('a draft that was typed during the recovery is removed when it is emptied', async () => {
    const { chat, openTab, endOutage } = await setUpOutage(['a'], undefined, '');
    endOutage();
    chat.updateComposerDraft({ text: 'typed' });
    await advanceTime();
    chat.updateComposerDraft({ text: '' });
    await advanceTime();
    expect((await openTab()).composerDraft.text).toBe('');
  });

  it('a stored approval opens again, and runs once', async () => {
    const { chat, onBooked, endOutage } = await setUpOutage(['book']);
    endOutage();
    chat.refresh();
    await advanceTime(500);
    await approveRequest(chat);
    expect(onBooked).toHaveBeenCalledTimes(1);
    expect(chat.state).toMatchObject({ busy: false, requests: [], error: null });
  });

  const greeting = [{ role: 'assistant', content: 'Hello' }] as const;
  describe.each([{ messages: greeting }, { loadMessages: () => greeting }])(
    'with %o',
    (options) => {
      it.each([[['a']], [[]]])('the history is stored once after the sends %j', async (texts) => {
        const { chat, openTab, endOutage } = await setUpOutage(texts, options);
        if (texts.length) await sendWithoutHistory(chat, 'b');
        endOutage();
        chat.updateComposerDraft({ text: 'typed' });
        await advanceTime();
        await sendTexts(chat, 'c');
        const sentTexts = texts.length ? ['a', 'b', 'c'] : ['c'];
        const expected = ['Hello', ...sentTexts.flatMap((text) => [text, `re ${text}`])];
        expect(getTexts(chat)).toEqual(expected);
        if ('messages' in options) expect(getTexts(await openTab())).toEqual(expected);
      });
    },
  );

  if (name === 'a store without live tabs') return;
  it('the tab is live again', async () => {
    const { chat, openTab, endOutage } = await setUpOutage(['a']);
    endOutage();
    chat.refresh();
    await advanceTime();
    const other = await openTab();
    await sendTexts(other, 'b');
    await sendTexts(chat, 'c');
    expect(getTexts(chat)).toEqual(['a', 're a', 'b', 're b', 'c', 're c']);
    expect(getTexts(other)).toEqual(getTexts(chat));
  });

  it('an open tab receives what was sent meanwhile', async () => {
    const { chat, openTab, server, endOutage } = await setUpOutage(['a']);
    await sendWithoutHistory(chat, 'b');
    endOutage();
    const other = await openTab();
    await advanceTime(2000);
    chat.refresh();
    await advanceTime();
    expect(getTexts(other)).toEqual(['a', 're a', 'b', 're b']);
    await sendTexts(other, 'c');
    expect(server.requests.at(-1)?.body).toContain('re b');
    for (const tab of [chat, other, await openTab()]) {
      expect(getTexts(tab)).toEqual(['a', 're a', 'b', 're b', 'c', 're c']);
    }
  });
});

it.each(['{"version":3}', '#'])('close() writes nothing beside the entry %s', async (text) => {
  const key = `turnstream:${encodeURIComponent('http://agent.test/ai-sdk')}:c`;
  items.set(key, text).set(`${key}:draft`, '{"text":"abc","answers":{}}');
  const expectedItems = new Map(items);
  const chat = await setUp('ai-sdk').openPage({ storage: persist(localStorage) });
  chat.updateComposerDraft({ text: 'ab' });
  chat.close();
  await advanceTime();
  expect(items).toEqual(expectedItems);
});

it('sends at once where the browser denies access to its storage', async () => {
  jest.spyOn(indexedDB, 'open').mockImplementation(() => {
    throw new DOMException('Access is denied.', 'SecurityError');
  });
  const chat = await setUp('ai-sdk').openPage({ storage: createIndexedDbStorage() });
  await sendTexts(chat, 'a');
  expect(getTexts(chat)).toEqual(['a', 're a']);
});
