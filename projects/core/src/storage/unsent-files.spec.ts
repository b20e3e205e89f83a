import { firstValueFrom } from 'rxjs';
import { createIndexedDbStorage, persist, type Conversation, type FilePart } from 'turnstream';
import { useFakeBrowser } from '../../test/fake-browser';
import { advanceTime, createAsyncStore, getTexts, setUp } from '../../test/scenarios/pages';

const items = useFakeBrowser();
const BASE64 = btoa('png-bytes');

async function sendFile(chat: Conversation, content = 'png-bytes'): Promise<void> {
  const files = [new File([content], 'a.png', { type: 'image/png' })];
  chat.send({ text: 'photo', files }).catch(() => undefined);
  await advanceTime(500);
}

function limitStore(capacity: number): void {
  jest.spyOn(localStorage, 'setItem').mockImplementation((key, value) => {
    if ([...new Map(items).set(key, value).values()].join('').length > capacity) {
      throw new DOMException('The store is full.', 'QuotaExceededError');
    }
    items.set(key, value);
  });
}

describe.each([
  ['localStorage', () => persist(localStorage)],
  ['an asynchronous store', () => persist(createAsyncStore(localStorage))],
])('the files of an unsent message in %s', (_, createStorage) => {
  async function setUpFailedSend(content?: string) {
    const { openPage, server } = setUp('durable');
    const openTab = async (storage = createStorage()) => {
      const tab = await openPage({ storage });
      await advanceTime(500);
      return tab;
    };
    const chat = await openTab();
    server.refuse(403, { method: 'POST' });
    await sendFile(chat, content);
    return { chat, openTab, server };
  }

  it('are sent by retry() after two reloads, and then leave the store', async () => {
    const { chat, openTab, server } = await setUpFailedSend();
    chat.close();
    const second = await openTab();
    server.refuse(403, { method: 'POST' });
    second.retry()?.catch(() => undefined);
    await advanceTime(500);
    second.close();
    const third = await openTab();
    const part = third.state.messages[0]!.parts[1] as FilePart;
    expect(await firstValueFrom(third.loadFile(part))).toMatchObject({ name: 'a.png', size: 9 });
    void third.retry();
    await advanceTime(500);
    expect(server.requests.findLast(({ method }) => method === 'POST')?.body).toContain(BASE64);
    expect(getTexts(third)).toEqual(['photo', 're photo']);
    expect([...items.values()].join()).not.toContain(BASE64);
  });

  it('are imported into IndexedDB', async () => {
    const { chat, openTab } = await setUpFailedSend();
    chat.close();
    await advanceTime(500);
    const imported = await openTab(createIndexedDbStorage());
    void imported.retry();
    await advanceTime(500);
    expect(getTexts(imported)).toEqual(['photo', 're photo']);
  });

  it('are omitted if they do not fit, which retry() reports', async () => {
    limitStore(5000);
    const { chat, openTab } = await setUpFailedSend('x'.repeat(10_000));
    chat.close();
    const reloaded = await openTab();
    reloaded.retry()?.catch(() => undefined);
    await advanceTime(500);
    expect(getTexts(reloaded)).toEqual(['photo']);
    expect(reloaded.state.error?.message).toMatch(/were not stored. Attach them again/);
  });

  it('cause no error if they do not fit and the server gets them', async () => {
    limitStore(5000);
    const chat = await setUp('durable').openPage({ storage: createStorage() });
    await sendFile(chat, 'x'.repeat(10_000));
    expect([getTexts(chat), chat.state.error]).toEqual([['photo', 're photo'], null]);
  });

  it('are kept for a message that is queued in a client history', async () => {
    const { openPage, server } = setUp('ai-sdk');
    const chat = await openPage({ storage: createStorage() });
    server.cut('stall', 1);
    chat.send('a').catch(() => undefined);
    await sendFile(chat);
    chat.close();
    await advanceTime(500);
    const reloaded = await openPage({ storage: createStorage() });
    await advanceTime(2000);
    void reloaded.retry();
    await advanceTime(2000);
    expect(server.requests.at(-1)?.body).toContain(BASE64);
  });
});
