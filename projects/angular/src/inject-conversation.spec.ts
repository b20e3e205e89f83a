import { Component, computed, input, signal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import {
  getState,
  patchState,
  signalStore,
  watchState,
  withComputed,
  withMethods,
  withState,
} from '@ngrx/signals';
import { expectTypeOf } from 'expect-type';
import { NEVER, ReplaySubject, concat, filter, firstValueFrom, of } from 'rxjs';
import {
  ofType,
  reconnect,
  textOf,
  type AgentEvent,
  type AttemptReplacedEvent,
  type Part,
} from 'turnstream';
import { durable, type DurableEvent } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent, type Script, type Step } from 'turnstream/testing';
import { summarizeMessages } from '../../core/test/helpers';
import {
  agentToken,
  injectConversation,
  provideAgentFetch,
  provideTurnstream,
  withConversation,
} from './index';

const SUPPORT = agentToken(() => durable({ endpoint: '/durable' }));
const advanceFrame = () => jest.advanceTimersByTimeAsync(20);

function setUp(script?: Script) {
  const server = scriptedAgent({ script });
  TestBed.configureTestingModule({
    providers: [provideTurnstream(ndjson({ endpoint: '/ndjson' })), provideAgentFetch(server)],
  });
  return server;
}

beforeEach(() => jest.useFakeTimers({ doNotFake: ['queueMicrotask', 'nextTick'] }));
afterEach(() => jest.useRealTimers());

@Component({
  selector: 'ts-part',
  template: `{{ renderPart() }}`,
})
class PartView {
  static renderedTypes: string[] = [];
  readonly part = input.required<Part>();
  renderPart() {
    const part = this.part();
    PartView.renderedTypes.push(part.type);
    return 'text' in part ? `[${part.text}]` : `[${part.type}]`;
  }
}

@Component({
  imports: [PartView],
  template: `@for (ref of chat.thread(); track ref.id) {
    @for (part of ref.message().parts; track $index) {
      <ts-part [part]="part" />
    }
  }`,
})
class ChatPage {
  readonly id = input.required<string>();
  readonly chat = injectConversation({ id: this.id });
}

async function renderChatPage(id: string) {
  const fixture = TestBed.createComponent(ChatPage);
  fixture.componentRef.setInput('id', id);
  await advanceFrame();
  return {
    fixture,
    chat: fixture.componentInstance.chat,
    getText: () => fixture.nativeElement.textContent,
  };
}

describe('injectConversation', () => {
  it("shows the user's message before the server responds", async () => {
    setUp(() => new ReplaySubject());
    const { chat, getText } = await renderChatPage('a');
    chat.send('hi');
    TestBed.tick();
    expect([getText(), chat.busy()]).toEqual(['[hi]', true]);
  });

  it('re-renders only the streaming part in an OnPush child, and keeps the list identity', async () => {
    const reply$ = new ReplaySubject<Step | string>();
    setUp(() => reply$);
    const { chat, getText } = await renderChatPage('a');
    chat.send('hi');
    reply$.next({ type: 'tool', name: 'look' });
    reply$.next('a');
    await advanceFrame();
    const thread = chat.thread();
    PartView.renderedTypes = [];
    reply$.next('b');
    await advanceFrame();
    await advanceFrame();
    expect(getText()).toBe('[hi][tool][ab]');
    expect(PartView.renderedTypes).not.toContain('tool');
    expect(chat.thread()).toBe(thread);
  });

  it('publishes streaming text once per frame, and the final state without waiting for a frame', async () => {
    const reply$ = new ReplaySubject<string>();
    setUp(() => reply$);
    const { chat } = await renderChatPage('a');
    const turn = chat.send('hi');
    reply$.next('0');
    await advanceFrame();
    const publishedSnapshots = new Set();
    for (let index = 1; index < 10; index++) {
      reply$.next(`${index}`);
      await jest.advanceTimersByTimeAsync(0);
      publishedSnapshots.add(chat.messages());
    }
    expect(publishedSnapshots.size).toBe(1);
    reply$.complete();
    await turn;
    expect(summarizeMessages(chat.messages())[1]).toBe('assistant complete: 0123456789');
  });

  it('publishes a fast stream about 30 times a second', async () => {
    const reply$ = new ReplaySubject<string>();
    setUp(() => reply$);
    const { chat } = await renderChatPage('a');
    chat.send('hi');
    const publishedSnapshots = new Set();
    for (let elapsedMs = 0; elapsedMs < 1000; elapsedMs += 4) {
      reply$.next('a');
      await jest.advanceTimersByTimeAsync(4);
      publishedSnapshots.add(chat.messages());
    }
    expect(publishedSnapshots.size).toBeGreaterThan(28);
    expect(publishedSnapshots.size).toBeLessThan(36);
  });

  it('continues a reply in the background after the id changes', async () => {
    const reply$ = new ReplaySubject<string>();
    setUp(() => reply$);
    const { fixture, chat, getText } = await renderChatPage('a');
    chat.send('hi');
    reply$.next('Hel');
    await advanceFrame();
    fixture.componentRef.setInput('id', 'b');
    reply$.next('lo');
    reply$.complete();
    await advanceFrame();
    expect([getText(), chat.busy(), chat.id()]).toEqual(['', false, 'b']);
    fixture.destroy();
    expect(summarizeMessages((await renderChatPage('a')).chat.messages())).toEqual([
      'user complete: hi',
      'assistant complete: Hello',
    ]);
  });

  it('sends to the new id even before change detection has run', async () => {
    setUp();
    const id = signal('a');
    const chat = TestBed.runInInjectionContext(() => injectConversation({ id }));
    TestBed.tick();
    id.set('b');
    await chat.send('hi');
    expect([chat.id(), chat.messages().length]).toEqual(['b', 2]);
  });

  it('infers the types of an agent token, alongside the default agent', async () => {
    setUp();
    const [defaultChat, supportChat] = TestBed.runInInjectionContext(
      () => [injectConversation(), injectConversation({ agent: SUPPORT })] as const,
    );
    const settledEvent = firstValueFrom(supportChat.events$.pipe(ofType('submission-settled')));
    await Promise.all([
      defaultChat.send('one'),
      supportChat.send({ kind: 'user', body: 'two' }, { uid: undefined }),
    ]);
    expect((await settledEvent).outcome).toBe('completed');
    expect(supportChat.extra().settlements).toHaveLength(1);
    expect(textOf(defaultChat.messages()[1]!)).toBe('You said: one');
    expectTypeOf(await firstValueFrom(supportChat.send('x').events$)).toExtend<
      DurableEvent | { type: 'error' | 'attempt-replaced' }
    >();
    expectTypeOf(defaultChat.events$.pipe(filter(Boolean))).toEqualTypeOf<
      import('rxjs').Observable<AgentEvent | AttemptReplacedEvent>
    >();
  });

  it('binds a composed stream with connect, and stop unsubscribes from it', async () => {
    const reply$ = new ReplaySubject<string>();
    const server = setUp(() => reply$);
    const agent = ndjson({ endpoint: '/ndjson', fetch: server });
    const chat = TestBed.runInInjectionContext(() => injectConversation({ agent }));
    chat.connect(agent.turn([{ role: 'user', content: 'hi' }]).pipe(reconnect()));
    reply$.next('Hel');
    await advanceFrame();
    expect([summarizeMessages(chat.messages()), chat.busy()]).toEqual([
      ['assistant streaming: Hel'],
      true,
    ]);
    await chat.stop();
    expect([summarizeMessages(chat.messages()), server.openStreams]).toEqual([
      ['assistant stopped: Hel'],
      0,
    ]);

    server.refuse(500);
    chat.connect(agent.turn([]));
    await advanceFrame();
    expect(chat.error()?.code).toBe('server_error');
  });

  it('suggests provideTurnstream() when no agent is configured', () => {
    expect(() => TestBed.runInInjectionContext(() => injectConversation())).toThrow(
      'pass an agent to provideTurnstream()',
    );
  });
});

describe('withConversation', () => {
  const Store = signalStore(
    { providedIn: 'root' },
    withState({ draft: '' }),
    withConversation({ agent: SUPPORT, id: 'ticket' }),
    withComputed(({ messages }) => ({ count: computed(() => messages().length) })),
    withMethods((store) => ({ setDraft: (draft: string) => patchState(store, { draft }) })),
  );

  it("composes with the app's own features", async () => {
    setUp();
    const store = TestBed.inject(Store);
    await store.send('hi');
    expect([store.count(), store.extra.settlements().length]).toEqual([2, 1]);
  });

  it('publishes the latest state after a command from a state watcher', async () => {
    setUp(() => concat(of('a'), NEVER));
    const chat = TestBed.runInInjectionContext(() => {
      const store = new (signalStore(withConversation()))();
      watchState(store, ({ messages }) => messages[1]?.status === 'streaming' && void store.stop());
      return store;
    });
    chat.send('hi');
    await advanceFrame();
    expect([summarizeMessages(chat.messages())[1], chat.busy()]).toEqual([
      'assistant stopped: a',
      false,
    ]);
  });

  it('stores a load error as cloneable state, alongside state patched by the app', async () => {
    setUp().refuse(400);
    const store = TestBed.inject(Store);
    await advanceFrame();
    store.setDraft('mine');
    expect(structuredClone(getState(store))).toMatchObject({
      draft: 'mine',
      connection: 'error',
      error: { code: 'invalid_request', retryable: false },
    });
  });
});
