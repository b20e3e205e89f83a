import { persist } from 'turnstream';
import {
  advanceTime,
  getTexts,
  createAsyncStore,
  createCountingScript,
  setUp,
  sendTexts,
  getBranchTexts,
} from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('storage', () => {
  it.each(['stop', 'close'] as const)(
    'keeps a message when %s() precedes an asynchronous restore',
    async (command) => {
      const { openPage, openNow, store } = setUp('ai-sdk');
      const first = await openPage();
      await sendTexts(first, 'A');
      first.close();
      const chat = openNow({ storage: persist(createAsyncStore(store)) });
      void chat.send('B');
      void chat[command]();
      await advanceTime();
      expect(getTexts(await openPage())).toEqual(['A', 're A', 'B']);
    },
  );

  it('keeps a message that one tab sends while another tab edits an earlier one', async () => {
    const { openPage } = setUp('ai-sdk');
    const tabA = await openPage();
    await sendTexts(tabA, 'A');
    const tabB = await openPage();
    void tabA.edit(tabA.state.messages[0]!.id, 'A2');
    await sendTexts(tabB, 'B');
    expect(getBranchTexts(await openPage(), 0)).toEqual(['A|re A|B|re B', 'A2|re A2']);
  });

  it('keeps the order when two tabs retry one failed message', async () => {
    const { openPage, server } = setUp('ai-sdk', createCountingScript());
    const tabA = await openPage();
    server.refuse(503);
    await sendTexts(tabA, 'A');
    const tabB = await openPage();
    void tabA.retry();
    await advanceTime();
    await sendTexts(tabA, 'B');
    void tabB.retry();
    await advanceTime();
    const chat = await openPage();
    expect(chat.state.messages.map(({ role }) => role).join()).not.toContain('assistant,assistant');
  });

  it('keeps a delivered message when a stale tab removes its failed copy', async () => {
    const { openPage, server } = setUp('ai-sdk');
    const tabA = await openPage();
    server.refuse(503);
    await sendTexts(tabA, 'A');
    const tabB = await openPage();
    void tabA.retry();
    await advanceTime();
    tabB.removeMessage(tabB.state.messages[0]!.id);
    expect(getTexts(await openPage())).toEqual(['A', 're A']);
  });
});

it('repeats a write that was in flight at close() and then failed', async () => {
  const { openPage, store } = setUp('ai-sdk', createCountingScript());
  let shouldFail = false;
  // A write starts by reading the entry.
  const getItem = (key: string) => {
    if (!shouldFail) return store.getItem(key);
    shouldFail = false;
    throw new Error('The disk is busy.');
  };
  const chat = await openPage({ storage: persist(createAsyncStore({ ...store, getItem })) });
  await sendTexts(chat, 'a');
  void chat.regenerate();
  await advanceTime();
  shouldFail = true;
  chat.selectBranch(chat.state.messages[1]!.id, 0);
  await advanceTime(1);
  chat.close();
  await advanceTime();
  expect(shouldFail).toBe(false);
  expect(getTexts(await openPage())).toEqual(['a', 'reply 1']);
});
