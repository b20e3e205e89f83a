import { EMPTY, of } from 'rxjs';
import {
  defineAgent,
  openConversation,
  openConversationList,
  type ConversationList,
} from 'turnstream';
import { scriptedAgent } from 'turnstream/testing';
import { STORAGES, installFakeBrowser } from '../../test/fake-browser';
import { AGENTS } from '../../test/protocols';
import { advanceTime, getTexts, sendTexts } from '../../test/scenarios/pages';

const getTitles = (list: ConversationList) => list.state.items.map(({ title }) => title);
const settle = (promise?: Promise<void>) => Promise.all([promise, advanceTime(500)]);

beforeEach(() => {
  jest.useFakeTimers();
  installFakeBrowser();
});
afterEach(() => {
  jest.clearAllTimers();
  jest.useRealTimers();
});

describe.each(Object.entries(STORAGES))('openConversationList on %s', (_, createStorage) => {
  async function setUp(protocol = 'ai-sdk') {
    const server = scriptedAgent({ script: ({ text }) => [`re ${text}`] });
    const agent = AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch: server });
    const storage = createStorage();
    const openList = async () => {
      // Its own storage object, as in another tab.
      const list = openConversationList(agent, { storage: createStorage() });
      await settle();
      return list;
    };
    const startChat = async (text: string) => {
      const chat = openConversation(agent, { storage });
      await sendTexts(chat, text);
      return chat;
    };
    return { server, agent, storage, list: await openList(), openList, startChat };
  }

  it.each(['ai-sdk', 'durable', 'runtime'])('reaches 22 conversations on %s', async (protocol) => {
    const { openList, startChat } = await setUp(protocol);
    const titles = Array.from({ length: 22 }, (__, index) => `Chat ${index}`);
    for (const title of titles) (await startChat(title)).close();
    const list = await openList();
    expect(list.state).toMatchObject({ hasMore: true, loading: false, error: null });
    expect(list.state.items).toHaveLength(20);
    await settle(list.loadMore());
    expect(getTitles(list)).toEqual(titles.toReversed());
    expect(list.state.hasMore).toBe(false);
  });

  it('follows sends and edits, and does not reorder for a visit', async () => {
    const { agent, storage, list, startChat } = await setUp();
    const [first, second] = [await startChat('first'), await startChat('second')];
    expect(getTitles(list)).toEqual(['second', 'first']);
    void first.edit(first.state.messages[0]!.id, ' a\n  new title ');
    await settle();
    openConversation(agent, { id: second.state.id!, storage });
    await settle();
    expect(getTitles(list)).toEqual(['a new title', 'second']);
  });

  it('keeps a custom title through an edit, until it is blank', async () => {
    const { list, openList, startChat } = await setUp();
    const chat = await startChat('first');
    await settle(list.renameConversation(chat.state.id!, 'Mine'));
    void chat.edit(chat.state.messages[0]!.id, 'edited');
    await settle();
    expect(getTitles(await openList())).toEqual(['Mine']);
    await settle(list.renameConversation(chat.state.id!, ' '));
    expect(getTitles(list)).toEqual(['edited']);
  });

  it.each(['ai-sdk', 'durable', 'langgraph'])(
    'deletes a conversation on %s, also where it is open',
    async (protocol) => {
      const { list, openList, startChat } = await setUp(protocol);
      const [kept, deleted] = [await startChat('kept'), await startChat('deleted')];
      await settle(list.deleteConversation(deleted.state.id!));
      expect([getTexts(kept), getTexts(deleted)]).toEqual([['kept', 're kept'], []]);
      deleted.close();
      expect([getTitles(list), getTitles(await openList())]).toEqual([['kept'], ['kept']]);
    },
  );

  it('refuses to delete a conversation that the server would keep', async () => {
    const { list, startChat } = await setUp('runtime');
    const chat = await startChat('first');
    await settle(list.deleteConversation(chat.state.id!));
    expect(list.state).toMatchObject({
      canRename: true,
      canDelete: false,
      error: { code: 'capability_disabled' },
    });
    expect([getTitles(list), getTexts(chat)]).toEqual([['first'], ['first', 're first']]);
  });

  it('renames on this device where the server cannot', async () => {
    const { list, openList, startChat } = await setUp('runtime');
    await settle(list.renameConversation((await startChat('first')).state.id!, 'Mine'));
    expect(getTitles(await openList())).toEqual(['Mine']);
  });

  it('keeps a conversation that the server fails to delete', async () => {
    const { server, list, startChat } = await setUp('langgraph');
    const chat = await startChat('first');
    server.refuse(403, { method: 'DELETE' });
    await settle(list.deleteConversation(chat.state.id!));
    expect(list.state.error).toMatchObject({ code: 'forbidden' });
    expect([getTitles(list), getTexts(chat)]).toEqual([['first'], ['first', 're first']]);
  });

  it("removes a deleted conversation from another tab's later page", async () => {
    const { list, openList, startChat } = await setUp('langgraph');
    const oldest = await startChat('oldest');
    for (let count = 0; count < 31; count++) (await startChat('other')).close();
    const otherList = await openList();
    await settle(otherList.loadMore());
    expect(getTitles(otherList)).toContain('oldest');
    await settle(list.deleteConversation(oldest.state.id!));
    expect(getTitles(otherList)).toEqual(Array(31).fill('other'));
  });

  it('lists a new conversation that has the id of a deleted one', async () => {
    const { agent, storage, list, openList, startChat } = await setUp('langgraph');
    const id = (await startChat('first')).state.id!;
    await settle(list.deleteConversation(id));
    await sendTexts(openConversation(agent, { id, storage }), 'second');
    await settle();
    expect([getTitles(list), getTitles(await openList())]).toEqual([['second'], ['second']]);
  });

  it("is emptied by clear(), and lists no other agent's conversations", async () => {
    const { storage, list, startChat } = await setUp();
    await startChat('first');
    expect(getTitles((await setUp('ag-ui')).list)).toEqual([]);
    await settle(storage.clear());
    expect(getTitles(list)).toEqual([]);
  });

  it("reports a server's failure, and loads on refresh()", async () => {
    const { server, openList, startChat } = await setUp('runtime');
    await startChat('first');
    await settle();
    server.refuse(400);
    const list = await openList();
    expect(list.state).toMatchObject({ items: [], loading: false, error: { retryable: false } });
    await settle(list.refresh());
    expect(list.state).toMatchObject({ items: [{ title: 'first' }], error: null });
  });
});

it('names the missing storage where the server has no list', () => {
  const { state } = openConversationList(AGENTS['ai-sdk']!({ endpoint: '/chat' }));
  expect(state.error).toMatchObject({ code: 'capability_disabled' });
  expect(state.error?.message).toMatch(/storage option/);
});

describe("a server's list", () => {
  /** Each number is a conversation's title and time. A page has two. */
  function setUp(...times: number[]) {
    const server = { times };
    const agent = defineAgent({
      connection: { endpoint: '/agent' },
      history: 'server',
      run: () => EMPTY,
      reduce: () => undefined,
      list(cursor = 'Infinity') {
        const [items, laterItems] = [0, 2].map((start) =>
          server.times
            .filter((time) => time < Number(cursor))
            .slice(start, start + 2)
            .map((time) => ({ id: `${time}`, title: `${time}`, updatedAt: time })),
        );
        return of({ items: items!, nextCursor: laterItems!.length ? items![1]!.id : null });
      },
    });
    return { server, agent, list: openConversationList(agent) };
  }

  it.each([
    ['removes an item that the server has deleted', [5, 3, 2, 1], '5321', false],
    ['keeps the later pages after a new item', [6, 5, 4, 3, 2], '65432', false],
    ['removes every deleted item if one page remains', [5], '5', false],
    ['can load the gap after more than a page of new items', [8, 7, 6, 5, 4], '87', true],
  ])('refresh() %s', async (_, times, expected, hasMore) => {
    const { server, list } = setUp(5, 4, 3, 2, ...(times.includes(1) ? [1] : []));
    await settle();
    while (list.state.hasMore) await settle(list.loadMore());
    server.times = times;
    await settle(list.refresh());
    expect([getTitles(list).join(''), list.state.hasMore]).toEqual([expected, hasMore]);
  });

  it('refresh() reads past an empty first page', async () => {
    const { agent } = setUp(5, 4);
    let isFirstPageEmpty = false;
    const list = openConversationList({
      ...agent,
      definition: {
        list: (cursor, http) =>
          isFirstPageEmpty && !cursor
            ? of({ items: [], nextCursor: '9' })
            : agent.definition.list!(cursor, http),
      },
    });
    isFirstPageEmpty = true;
    await settle(list.refresh());
    expect([getTitles(list), list.state.hasMore]).toEqual([['5', '4'], false]);
  });

  it.each([0, NaN])('rejects the pageSize %d', (pageSize) => {
    expect(() => openConversationList(setUp().agent, { pageSize })).toThrow(/pageSize/);
  });
});

describe("LangGraph's list, without a storage", () => {
  async function setUp(count: number) {
    const server = scriptedAgent();
    const agent = AGENTS['langgraph']!({ endpoint: '/langgraph', fetch: server });
    const ids = Array.from({ length: count }, (_, index) => `chat-${index}`);
    for (const id of ids.toReversed()) {
      const chat = openConversation(agent, { id });
      await sendTexts(chat, id);
      chat.close();
    }
    const openList = async () => {
      const list = openConversationList(agent);
      await settle();
      return list;
    };
    return { server, ids, list: await openList(), openList };
  }

  it.each([
    [1, 'this'],
    [30, 'this'],
    [1, 'another'],
    [12, 'another'],
  ])('skips no thread after %i deletions on %s device', async (deletedCount, device) => {
    const { ids, list, openList } = await setUp(62);
    const deletingList = device === 'this' ? list : await openList();
    for (const id of ids.slice(0, deletedCount)) await settle(deletingList.deleteConversation(id));
    while (list.state.hasMore) await settle(list.loadMore());
    expect(getTitles(list)).toEqual(device === 'this' ? ids.slice(deletedCount) : ids);
    expect(getTitles(await openList())[0]).toBe(ids[deletedCount]);
  });

  it('removes a thread that is already deleted', async () => {
    const { list, openList } = await setUp(1);
    await settle((await openList()).deleteConversation('chat-0'));
    await settle(list.deleteConversation('chat-0'));
    expect(list.state).toMatchObject({ items: [], error: null });
  });

  it('keeps a thread if the 404 is from a proxy without the route', async () => {
    const { server, list } = await setUp(1);
    server.refuse(404, { method: 'DELETE' });
    await settle(list.deleteConversation('chat-0'));
    expect(list.state).toMatchObject({ items: [{ id: 'chat-0' }], error: { code: 'not_found' } });
  });

  it('finishes a deletion after close()', async () => {
    const { list, openList } = await setUp(1);
    void list.deleteConversation('chat-0');
    list.close();
    await settle();
    expect(getTitles(await openList())).toEqual([]);
  });

  it('renames a thread for every device, until the title is blank', async () => {
    const { server, list, openList } = await setUp(1);
    await settle(list.renameConversation('chat-0', ' Mine '));
    expect([getTitles(list), getTitles(await openList())]).toEqual([['Mine'], ['Mine']]);
    server.refuse(403);
    await settle(list.renameConversation('chat-0', 'Refused'));
    expect(list.state).toMatchObject({ items: [{ title: 'Mine' }], error: { code: 'forbidden' } });
    await settle(list.renameConversation('chat-0', ''));
    expect(getTitles(list)).toEqual(['chat-0']);
  });
});
