import { TestBed } from '@angular/core/testing';
import { NEVER, concat, map, of, timer } from 'rxjs';
import { persist, textOf, type KeyValueStore, type Message } from 'turnstream';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { langGraph } from 'turnstream/langgraph';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { createMemoryStore } from '../../core/test/helpers';
import { injectConversation } from './index';

const HISTORY = [
  { id: 'u1', role: 'user', content: 'A' },
  { id: 'a1', role: 'assistant', content: 're A' },
] as const;
const PROMPT = { messages: [{ role: 'user', content: 'X' }] } as const;
const advanceTime = (ms = 100) => jest.advanceTimersByTimeAsync(ms);
const getTexts = (chat: { messages(): readonly Message[] }) =>
  chat.messages().map((message) => textOf(message));
const createAgent = (script: Script = ({ text }) => [`re ${text}`]) =>
  aiSdk({ endpoint: 'http://agent.test/ai-sdk', fetch: scriptedAgent({ script }) });
const runInContext = <T>(create: () => T): T => TestBed.runInInjectionContext(create);

beforeEach(() => jest.useFakeTimers({ doNotFake: ['queueMicrotask', 'nextTick'] }));
afterEach(() => jest.useRealTimers());

describe('connect()', () => {
  it('does nothing on a destroyed store', () => {
    const agent = createAgent();
    const chat = runInContext(() => injectConversation({ agent, messages: HISTORY }));
    TestBed.resetTestingModule();
    chat.connect(agent.turn(PROMPT));
    expect(getTexts(chat)).toEqual(['A', 're A']);
  });

  it('reloads a server history that has branches, instead of appending to it', async () => {
    const fetch = scriptedAgent({ script: ({ text }) => [`re ${text}`] });
    const agent = langGraph({ endpoint: 'http://agent.test/langgraph', fetch });
    const chat = runInContext(() => injectConversation({ agent, id: 'c' }));
    await advanceTime();
    chat.connect(agent.turn('X', { conversationId: 'c' }));
    await advanceTime();
    void chat.send('Y');
    await advanceTime();
    expect(getTexts(chat)).toEqual(['X', 're X', 'Y', 're Y']);
  });

  it.each([true, false])('keeps its reply after a send (complete: %s)', async (isComplete) => {
    const agent = createAgent(({ text }) =>
      text === 'X' && !isComplete ? concat(of('re X'), NEVER) : [`re ${text}`],
    );
    const chat = runInContext(() => injectConversation({ agent, messages: HISTORY }));
    chat.connect(agent.turn(PROMPT));
    await advanceTime();
    void chat.send('B');
    await advanceTime();
    expect(getTexts(chat)).toEqual(['A', 're A', 're X', 'B', 're B']);
  });

  it('does not cancel a pending loadMessages', async () => {
    const agent = createAgent();
    const loadMessages = () => timer(500).pipe(map(() => HISTORY));
    const chat = runInContext(() => injectConversation({ agent, id: 'c', loadMessages }));
    chat.connect(agent.turn(PROMPT));
    await advanceTime();
    void chat.send('B');
    await advanceTime(1000);
    expect(getTexts(chat)).toEqual(['A', 're A', 're X', 'B', 're B']);
  });

  it('does not overwrite a history that asynchronous storage has yet to restore', async () => {
    const agent = createAgent();
    const store = createMemoryStore();
    const first = runInContext(() =>
      injectConversation({ agent, id: 'c', storage: persist(store) }),
    );
    void first.send('A');
    await advanceTime();
    TestBed.resetTestingModule();
    const slowStore: KeyValueStore = {
      ...store,
      getItem: (key) =>
        new Promise((resolve) => setTimeout(() => resolve(store.getItem(key)), 200)),
    };
    const chat = runInContext(() =>
      injectConversation({ agent, id: 'c', storage: persist(slowStore) }),
    );
    chat.connect(agent.turn(PROMPT));
    await advanceTime();
    void chat.send('B');
    await advanceTime(10_000);
    expect(getTexts(chat)).toEqual(['A', 're A', 're X', 'B', 're B']);
  });

  it('answers an approval that the connected stream opened', async () => {
    const agent = createAgent(({ results }) =>
      results.length ? ['done'] : [{ type: 'approval', name: 'book', title: 'Book?', input: {} }],
    );
    const chat = runInContext(() => injectConversation({ agent, messages: PROMPT.messages }));
    chat.connect(agent.turn(PROMPT));
    await advanceTime();
    const isAnswered = await chat.respond(chat.requests()[0]!.id, { approved: true });
    await advanceTime();
    expect([isAnswered, getTexts(chat).at(-1)]).toEqual([true, 'done']);
  });

  it("keeps the connected stream's AG-UI state", async () => {
    const agent = agUi({ endpoint: 'http://agent.test/ag-ui', fetch: scriptedAgent() });
    const chat = runInContext(() => injectConversation({ agent }));
    chat.connect(agent.turn({ ...PROMPT, state: { cart: 1 } }));
    await advanceTime();
    expect(chat.extra().state).toEqual({ cart: 1 });
    void chat.send('B');
    await advanceTime();
    expect(chat.extra().state).toEqual({ cart: 1 });
  });
});
