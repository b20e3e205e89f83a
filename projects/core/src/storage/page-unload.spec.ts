import { createIndexedDbStorage, openConversationList } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { useFakeBrowser, useFakePage } from '../../test/fake-browser';
import { advanceTime, getTexts, setUp } from '../../test/scenarios/pages';

useFakeBrowser();
const getPage = useFakePage();

/** The transactions that have been issued by the end of `pagehide` commit, and no later one does. */
async function unloadPage(): Promise<void> {
  getPage().dispatchEvent(new Event('pagehide'));
  const transaction = jest.spyOn(IDBDatabase.prototype, 'transaction').mockImplementation(() => {
    throw new Error('The page has unloaded.');
  });
  await advanceTime();
  transaction.mockRestore();
}

it('lists a conversation whose first write was in flight when the page unloaded', async () => {
  const { openPage } = setUp('ai-sdk');
  const chat = await openPage({ storage: createIndexedDbStorage() });
  chat.appendMessages([{ role: 'user', content: 'a' }]);
  await unloadPage();
  const storage = createIndexedDbStorage();
  const list = openConversationList(aiSdk({ endpoint: 'http://agent.test/ai-sdk' }), { storage });
  await advanceTime();
  expect(list.state.items).toMatchObject([{ id: 'c', title: 'a' }]);
  expect(getTexts(await openPage({ storage }))).toEqual(['a']);
});
