import {
  createIndexedDbStorage,
  getToolCalls,
  openConversation,
  openConversationList,
  persist,
  toolbox,
  defineTool,
} from 'turnstream';
import type { ConversationOptions } from 'turnstream';
import { scriptedAgent } from 'turnstream/testing';
import { installFakeBrowser } from './fake-browser';
import { createMemoryStore } from './helpers';
import { AGENTS } from './protocols';
// Written by commit 3642acf. `expected` is the state that it restored from `items`.
import FORMAT_1 from './stored/format-1.json';

type FixtureName = keyof typeof FORMAT_1;

async function openFixture(name: FixtureName, options?: ConversationOptions) {
  const { protocol, id, items } = FORMAT_1[name];
  const server = scriptedAgent();
  const chat = openConversation(AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch: server }), {
    id,
    tools: toolbox([defineTool({ name: 'save', description: 'Saves.', execute: () => 'saved' })]),
    ...(options ?? { storage: persist(createMemoryStore(new Map(Object.entries(items)))) }),
  });
  await jest.advanceTimersByTimeAsync(100);
  return { chat, server };
}

/** Whether the request would make the server run the approved tool. */
function containsApproval({ body }: { body: string }) {
  return /"approval-responded"|"status":"resolved"/.test(body);
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('format 1', () => {
  it.each(Object.keys(FORMAT_1) as FixtureName[])('restores %s', async (name) => {
    const { chat, server } = await openFixture(name);
    // Format 1 has a turn's answers on its user message.
    const messages = chat.state.messages.map((message) => ({
      ...message,
      answers: chat.state.turnRecords.find(({ messageId }) => messageId === message.id)?.answers,
    }));
    expect({ ...chat.state, messages }).toMatchObject(FORMAT_1[name].expected);
    expect(server.requests.filter(({ method }) => method === 'POST')).toEqual([]);
    chat.close();
  });

  it.each(Object.keys(FORMAT_1).filter((name) => name.includes('complete')) as FixtureName[])(
    'is rewritten as format 2 with every message of %s',
    async (name) => {
      const items = new Map(Object.entries(FORMAT_1[name].items));
      const storage = persist(createMemoryStore(items));
      const { chat } = await openFixture(name, { storage });
      await chat.send('One more');
      const reloaded = await openFixture(name, { storage });
      const [key] = Object.keys(FORMAT_1[name].items).filter((item) => !item.endsWith(':index'));
      expect(items.get(key!)).toMatch(/^{"version":2,/);
      expect(reloaded.chat.state.messages).toEqual(chat.state.messages);
      expect(chat.state.messages.slice(0, -2)).toEqual(FORMAT_1[name].expected.messages);
    },
  );

  describe.each(['ai-sdk', 'ag-ui'] as const)('retry() on %s', (protocol) => {
    const stoppedFixtureName = `${protocol}: an approved call that was stopped` as const;
    const { messages } = FORMAT_1[stoppedFixtureName].expected as Pick<
      ConversationOptions,
      'messages'
    >;

    it.each([
      ['storage', undefined],
      ['the messages option', { messages }],
    ])('does not re-approve a call from %s that may have run', async (_, options) => {
      const { chat, server } = await openFixture(stoppedFixtureName, options);
      expect(getToolCalls(chat.state.messages)).toMatchObject([{ outcomeCode: 'may_have_run' }]);
      await chat.retry();
      expect(server.requests.map(containsApproval)).toEqual([false]);
    });

    it('resends an approval that the server rejected', async () => {
      const { chat, server } = await openFixture(
        `${protocol}: an approval that the server refused`,
      );
      await chat.retry();
      expect(server.requests.map(containsApproval)).toEqual([true]);
    });
  });
});

describe('IndexedDB', () => {
  const COMPLETE = Object.keys(FORMAT_1).find((name) =>
    /ai-sdk.*complete/.test(name),
  ) as FixtureName;

  function installFixture(name: FixtureName) {
    const items = installFakeBrowser();
    for (const [key, value] of Object.entries(FORMAT_1[name].items)) items.set(key, value);
    return items;
  }

  it.each(Object.keys(FORMAT_1) as FixtureName[])('imports %s', async (name) => {
    const items = installFixture(name);
    const expected = (await openFixture(name)).chat;
    expected.close();
    const imported = (await openFixture(name, { storage: createIndexedDbStorage() })).chat;
    imported.close();
    expect(imported.state.messages).toEqual(expected.state.messages);
    expect(items.size).toBe(0);
  });

  it('lists the imported conversations, and opens them again', async () => {
    installFixture(COMPLETE);
    const agent = AGENTS['ai-sdk']!({ endpoint: '/ai-sdk' });
    const list = openConversationList(agent, { storage: createIndexedDbStorage() });
    await jest.advanceTimersByTimeAsync(100);
    expect(list.state.items).toMatchObject([{ id: FORMAT_1[COMPLETE].id }]);
    const { chat } = await openFixture(COMPLETE, { storage: createIndexedDbStorage() });
    expect(chat.state.messages).toEqual(FORMAT_1[COMPLETE].expected.messages);
  });

  it('shows an entry that it fails to import, and leaves it untouched', async () => {
    const items = installFixture(COMPLETE);
    const put = jest.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(() => {
      throw new DOMException('No room.', 'QuotaExceededError');
    });
    const { chat } = await openFixture(COMPLETE, { storage: createIndexedDbStorage() });
    put.mockRestore();
    expect(chat.state).toMatchObject({
      messages: FORMAT_1[COMPLETE].expected.messages,
      error: { code: 'storage_error' },
    });
    chat.close();
    await jest.advanceTimersByTimeAsync(100);
    expect(Object.fromEntries(items)).toEqual(FORMAT_1[COMPLETE].items);
  });

  it.each(['{"version":1,"messages":[', '{"version":3}'])(
    'reports the entry %s, and leaves it untouched',
    async (text) => {
      const items = installFixture(COMPLETE);
      const key = [...items.keys()].find((item) => !item.endsWith(':index'))!;
      items.set(key, text);
      const { chat } = await openFixture(COMPLETE, { storage: createIndexedDbStorage() });
      expect(chat.state.error?.code).toBe('storage_error');
      expect(items.get(key)).toBe(text);
    },
  );
});
