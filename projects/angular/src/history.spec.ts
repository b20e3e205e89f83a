import { ApplicationRef, PLATFORM_ID, TransferState, makeStateKey, signal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { textOf, type MessageHistory } from 'turnstream';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent } from 'turnstream/testing';
import { injectConversation, type ConversationStore, type ConversationStoreOptions } from './index';

const sleep = (delayMs = 20) => new Promise((resolve) => setTimeout(resolve, delayMs));
const getTexts = (chat: Pick<ConversationStore, 'messages'>) =>
  chat.messages().map((message) => textOf(message));
const createHistory = (id: string): MessageHistory => [
  { id, role: 'assistant', content: `In ${id}` },
];

function createStore(options: Omit<ConversationStoreOptions, 'agent'>) {
  const server = scriptedAgent();
  const agent = ndjson({ endpoint: '/ndjson', fetch: server });
  const chat = TestBed.runInInjectionContext(() => injectConversation({ ...options, agent }));
  TestBed.tick();
  return { chat, agent, server };
}

describe('a changing id', () => {
  it('gives the messages option to the first id alone', () => {
    const id = signal('a');
    const { chat } = createStore({ id, messages: createHistory('a') });
    const texts = ['b', 'a'].map((nextId) => (id.set(nextId), TestBed.tick(), getTexts(chat)));
    expect(texts).toEqual([[], ['In a']]);
  });

  it('loads the history of each id, and ignores a late result for the previous one', async () => {
    const id = signal('slow');
    const loadMessages = async (id: string) => (
      await sleep(id === 'slow' ? 10 : 0),
      createHistory(id)
    );
    const { chat } = createStore({ id, loadMessages });
    expect(chat.connection()).toBe('connecting');
    id.set('fast');
    TestBed.tick();
    await sleep(60);
    expect([getTexts(chat), chat.connection()]).toEqual([['In fast'], 'idle']);
  });
});

it('renders a loaded history on the server, and does not load it again in the browser', async () => {
  const loadMessages = jest.fn(async (id: string) => (await sleep(), createHistory(id)));
  TestBed.configureTestingModule({ providers: [{ provide: PLATFORM_ID, useValue: 'server' }] });
  const rendered = createStore({ id: 'a', loadMessages });
  await TestBed.inject(ApplicationRef).whenStable();
  expect(getTexts(rendered.chat)).toEqual(['In a']);
  const transferredState = JSON.parse(TestBed.inject(TransferState).toJson());
  TestBed.resetTestingModule();

  for (const key in transferredState) {
    TestBed.inject(TransferState).set(makeStateKey(key), transferredState[key]);
  }
  const { chat } = createStore({ id: 'a', loadMessages });
  expect([getTexts(chat), chat.connection(), loadMessages.mock.calls.length]).toEqual([
    ['In a'],
    'idle',
    1,
  ]);
});

it('keeps the reply of a connected stream in the history, and sends it', async () => {
  const { chat, agent, server } = createStore({});
  chat.connect(agent.turn([{ role: 'user', content: 'A' }]));
  await sleep();
  await chat.send('B');
  expect(getTexts(chat)).toEqual(['You said: A', 'B', 'You said: B']);
  expect(server.requests[1]!.body).toContain('You said: A');
});
