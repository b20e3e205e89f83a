import {
  ApplicationRef,
  EnvironmentInjector,
  PLATFORM_ID,
  TransferState,
  createEnvironmentInjector,
  makeStateKey,
  runInInjectionContext,
  signal,
} from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { ReplaySubject, firstValueFrom } from 'rxjs';
import { openConversation, persist } from 'turnstream';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { summarizeMessages, waitUntil } from '../../core/test/helpers';
import {
  Conversations,
  agentToken,
  injectConversation,
  provideAgentFetch,
  provideTurnstream,
  type TurnstreamOptions,
} from './index';

const CLIENT_HISTORY_AGENT = agentToken(() => ndjson({ endpoint: '/ndjson' }));
const sleep = (delayMs = 5) => new Promise((resolve) => setTimeout(resolve, delayMs));

function setUp(
  options: TurnstreamOptions = {},
  script?: Script,
  server = scriptedAgent({ script }),
  providers: unknown[] = [],
) {
  TestBed.configureTestingModule({
    providers: [
      provideTurnstream(durable({ endpoint: '/durable' }), options),
      provideAgentFetch(server),
      providers,
    ],
  });
  const getRequestedViews = () =>
    server.requests.map(({ url }) => url.searchParams.get('view')).filter(Boolean);
  return { server, getRequestedViews, conversations: TestBed.inject(Conversations) };
}

afterEach(() => localStorage.clear());

describe('Conversations', () => {
  it('shares one connection, closes it when idle, and resumes without refetching the history', async () => {
    const { server, getRequestedViews, conversations } = setUp();
    const [first, second] = [conversations.open({ id: 'a' }), conversations.open({ id: 'a' })];
    await first.send('hi');
    expect([second.state, server.openStreams]).toEqual([first.state, 1]);
    first.close();
    first.close();
    await sleep();
    expect(server.openStreams).toBe(1);
    second.close();
    await sleep();
    expect(server.openStreams).toBe(0);

    const reopened = conversations.open({ id: 'a' });
    expect(reopened.state.messages).toHaveLength(2);
    await waitUntil(reopened.state$, ({ connection }) => connection === 'live');
    expect(getRequestedViews()).toEqual(['history', 'updates', 'updates']);
  });

  it('stays connected until a background reply has ended', async () => {
    const reply$ = new ReplaySubject<string>();
    const { server, conversations } = setUp({}, () => reply$);
    const chat = conversations.open({ id: 'a' });
    const turn = chat.send('hi');
    chat.close();
    await sleep();
    reply$.next('Done');
    reply$.complete();
    expect((await turn).text).toBe('Done');
    await sleep();
    expect(server.openStreams).toBe(0);
  });

  it('finds a new conversation by its generated id', async () => {
    const { conversations } = setUp();
    const chat = conversations.open();
    await chat.send('hi');
    expect(conversations.open({ id: chat.state.id! }).state).toBe(chat.state);
  });

  it('evicts beyond maxIdle, except conversations with unsaved or unsent messages', async () => {
    const { server, conversations } = setUp({ maxIdle: 1 });
    const local = conversations.open({ agent: CLIENT_HISTORY_AGENT, id: 'local' });
    const [unsent, oldest, recent] = ['unsent', 'old', 'recent'].map((id) =>
      conversations.open({ id }),
    );
    await Promise.all([local, oldest!, recent!].map((chat) => chat.send('hi')));
    server.refuse(403, { method: 'POST' });
    await unsent!.send('hi').catch(() => undefined);
    for (const chat of [local, unsent, oldest, recent]) chat!.close();
    await sleep();
    expect(
      [local, unsent, oldest, recent].map((chat) => chat!.state.connection === 'closed'),
    ).toEqual([false, false, true, false]);
  });

  it('keeps an unsent message beyond maxIdle, in a conversation that was opened without an id', async () => {
    const { server, conversations } = setUp({ maxIdle: 0 });
    const [sent, unsent] = [0, 1].map(() => conversations.open({ agent: CLIENT_HISTORY_AGENT }));
    await sent!.send('hi');
    server.refuse(403, { method: 'POST' });
    await unsent!.send('hi').catch(() => undefined);
    for (const chat of [sent, unsent]) chat!.close();
    await sleep();
    expect([sent, unsent].map((chat) => chat!.state.connection === 'closed')).toEqual([
      true,
      false,
    ]);
  });

  it('removes all state, stored data and streams on clear()', async () => {
    const { server, conversations } = setUp({ storage: persist(localStorage) });
    const [local, remote] = TestBed.runInInjectionContext(
      () =>
        [
          injectConversation({ agent: CLIENT_HISTORY_AGENT, id: 'a' }),
          injectConversation({ id: 'a' }),
        ] as const,
    );
    await Promise.all([local.send('secret'), remote.send('secret')]);
    expect(localStorage.length).toBeGreaterThan(0);
    const requestCount = server.requests.length;
    await conversations.clear();
    await sleep();
    expect([local.messages(), local.thread(), remote.messages()]).toEqual([[], [], []]);
    expect([localStorage.length, server.openStreams, server.requests.length]).toEqual([
      0,
      0,
      requestCount,
    ]);
    await local.send('next user');
    expect(local.messages()).toHaveLength(2);
  });

  it("clears a route's storage before any conversation has used it", async () => {
    setUp();
    const agent = ndjson({ endpoint: '/ndjson', fetch: scriptedAgent() });
    const previousVisit = openConversation(agent, { id: 'a', storage: persist(localStorage) });
    await previousVisit.send('secret');
    previousVisit.close();
    await sleep();
    expect(localStorage.length).toBeGreaterThan(0);
    const routeInjector = createEnvironmentInjector(
      [provideTurnstream(agent, { storage: persist(localStorage) })],
      TestBed.inject(EnvironmentInjector),
    );
    await routeInjector.get(Conversations).clear();
    expect(localStorage).toHaveLength(0);
  });

  it("clears an unused route's conversations that are under the root storage's prefix", async () => {
    const { conversations } = setUp({ storage: persist(localStorage) });
    const agent = ndjson({ endpoint: '/route/ndjson', fetch: scriptedAgent() });
    const previousVisit = openConversation(agent, { id: 'a', storage: persist(localStorage) });
    await previousVisit.send('secret');
    previousVisit.close();
    expect(localStorage.length).toBeGreaterThan(0);
    await conversations.clear();
    expect(localStorage).toHaveLength(0);
  });

  it('leaks no stream, timer or listener after 1,000 stores are destroyed', async () => {
    jest.useFakeTimers({ doNotFake: ['queueMicrotask', 'nextTick'] });
    const [addListenerSpy, removeListenerSpy] = [
      jest.spyOn(window, 'addEventListener'),
      jest.spyOn(window, 'removeEventListener'),
    ];
    const { server } = setUp({ storage: persist(localStorage) });
    for (let index = 0; index < 1000; index++) {
      const injector = createEnvironmentInjector([], TestBed.inject(EnvironmentInjector));
      await runInInjectionContext(injector, () => injectConversation({ id: `c${index}` })).send(
        'hi',
      );
      injector.destroy();
    }
    await jest.advanceTimersByTimeAsync(2000);
    expect([server.openStreams, jest.getTimerCount()]).toEqual([0, 0]);
    TestBed.resetTestingModule();
    expect(removeListenerSpy.mock.calls.length).toBe(addListenerSpy.mock.calls.length);
    jest.useRealTimers();
  });
});

describe("a new conversation's draft", () => {
  function createStore(storage = persist(localStorage)) {
    const id = signal<string | undefined>(undefined);
    const chat = TestBed.runInInjectionContext(() => injectConversation({ id, storage }));
    const switchTo = (nextId?: string) => (id.set(nextId), TestBed.tick());
    switchTo(undefined);
    return { chat, switchTo };
  }

  it('returns after a switch, unless another tab has sent it', async () => {
    const { server } = setUp();
    const { chat, switchTo } = createStore();
    chat.updateComposerDraft({ text: 'half' });
    switchTo('a');
    switchTo(undefined);
    expect(chat.composerDraft().text).toBe('half');
    switchTo('a');
    const agent = durable({ endpoint: '/durable', fetch: server });
    const otherTab = openConversation(agent, { storage: persist(localStorage) });
    await otherTab.send(otherTab.composerDraft.text);
    otherTab.updateComposerDraft({ text: '' });
    otherTab.close();
    switchTo(undefined);
    expect(chat.composerDraft().text).toBe('');
  });

  it('does not move to a store with another prefix', () => {
    setUp();
    const { chat, switchTo } = createStore();
    chat.updateComposerDraft({ text: 'secret' });
    switchTo('a');
    const other = createStore(persist(localStorage, { prefix: 'user-2' }));
    expect(other.chat.composerDraft().text).toBe('');
  });
});

describe('server rendering', () => {
  it('renders a running turn without a stream, and resumes in the browser without refetching the history', async () => {
    const reply$ = new ReplaySubject<string>();
    const server = scriptedAgent({ script: () => reply$ });
    await firstValueFrom(durable({ endpoint: '/durable', fetch: server }).send('a', 'hi'));
    reply$.next('Hel');
    const createStore = () => TestBed.runInInjectionContext(() => injectConversation({ id: 'a' }));

    setUp({}, undefined, server, [{ provide: PLATFORM_ID, useValue: 'server' }]);
    const rendered = createStore();
    await TestBed.inject(ApplicationRef).whenStable();
    expect([summarizeMessages(rendered.messages()), server.openStreams]).toEqual([
      ['user complete: hi', 'assistant streaming: Hel'],
      0,
    ]);
    const transferredState = JSON.parse(TestBed.inject(TransferState).toJson());
    TestBed.resetTestingModule();

    reply$.next('lo');
    const { getRequestedViews } = setUp({}, undefined, server);
    for (const key in transferredState) {
      TestBed.inject(TransferState).set(makeStateKey(key), transferredState[key]);
    }
    const hydrated = createStore();
    expect(summarizeMessages(hydrated.messages())[1]).toBe('assistant streaming: Hel');
    reply$.complete();
    await sleep(20);
    expect([summarizeMessages(hydrated.messages()), getRequestedViews()]).toEqual([
      ['user complete: hi', 'assistant complete: Hello'],
      ['history', 'updates'],
    ]);
  });
});
