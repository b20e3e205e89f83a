import { PLATFORM_ID, signal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { signalStore, withComputed } from '@ngrx/signals';
import { persist, type Agent } from 'turnstream';
import { ndjson } from 'turnstream/ndjson';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent } from 'turnstream/testing';
import { waitUntil } from '../../ui/test/render';
import {
  Conversations,
  injectConversationList,
  provideAgentFetch,
  provideTurnstream,
  withConversationList,
  type ConversationListStore,
  type ConversationListStoreOptions,
  type TurnstreamOptions,
} from './index';

const CLIENT_AGENT = ndjson({ endpoint: '/ndjson' });
const SERVER_AGENT = runtime({ endpoint: '/runtime' });

function setUp(agent: Agent, options: TurnstreamOptions, providers: unknown[] = []) {
  const server = scriptedAgent();
  TestBed.configureTestingModule({
    providers: [provideTurnstream(agent, options), provideAgentFetch(server), providers],
  });
  return { server, conversations: TestBed.inject(Conversations) };
}

function createList(options?: ConversationListStoreOptions): ConversationListStore {
  const list = TestBed.runInInjectionContext(() => injectConversationList(options));
  TestBed.tick();
  return list;
}

const getTitles = (list: ConversationListStore) => list.items().map(({ title }) => title);

afterEach(() => localStorage.clear());

it('follows the default agent and storage, through an edit, a rename and a deletion', async () => {
  const { conversations } = setUp(CLIENT_AGENT, { storage: persist(localStorage) });
  const [list, chat] = [createList(), conversations.open({ id: 'a' })];
  await chat.send('one');
  await waitUntil(() => expect(getTitles(list)).toEqual(['one']));
  await chat.edit(chat.state.messages[0]!.id, 'two');
  await waitUntil(() => expect(getTitles(list)).toEqual(['two']));
  await list.renameConversation('a', 'three');
  expect(getTitles(list)).toEqual(['three']);
  await list.deleteConversation('a');
  expect([getTitles(list), chat.state.messages]).toEqual([[], []]);
});

it('switches with its agent, as a feature of another store', async () => {
  const { conversations } = setUp(CLIENT_AGENT, { storage: persist(localStorage) });
  await conversations.open({ id: 'a' }).send('one');
  const agent = signal<Agent>(CLIENT_AGENT);
  const Store = signalStore(
    { providedIn: 'root' },
    withConversationList(() => ({ agent })),
    withComputed(({ items }) => ({ itemCount: () => items().length })),
  );
  const store = TestBed.inject(Store);
  await store.refresh();
  expect(store.itemCount()).toBe(1);
  agent.set(SERVER_AGENT);
  TestBed.tick();
  expect([store.itemCount(), store.loading()]).toEqual([0, true]);
});

it.each([
  ['with', () => persist(localStorage)],
  ['without', () => undefined],
])("empties a server's list on clear(), %s a storage", async (_, createStorage) => {
  const { conversations, server } = setUp(SERVER_AGENT, { storage: createStorage() });
  await conversations.open().send('one');
  const list = createList();
  await list.refresh();
  expect(list.items()).toHaveLength(1);
  const requestCount = server.requests.length;
  await conversations.clear();
  TestBed.tick();
  expect([list.items(), server.requests.length]).toEqual([[], requestCount]);
  await list.refresh();
  expect(list.items()).toHaveLength(1);
});

it("shows a server's list although the storage is blocked", async () => {
  const { conversations } = setUp(SERVER_AGENT, {});
  await conversations.open().send('one');
  const storage = persist(() => {
    throw new DOMException('Access is denied.', 'SecurityError');
  });
  const list = createList({ storage });
  await list.refresh();
  expect([list.items().length, list.error()?.code]).toEqual([1, 'storage_error']);
});

it('uses neither the network nor the storage on the server', async () => {
  const getStore = jest.fn(() => localStorage);
  const { server } = setUp(SERVER_AGENT, {}, [{ provide: PLATFORM_ID, useValue: 'server' }]);
  const list = createList({ storage: persist(getStore) });
  await list.refresh();
  expect([list.loading(), server.requests, getStore.mock.calls]).toEqual([true, [], []]);
});
