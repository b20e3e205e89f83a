import { Component, input, signal, type Type } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { NEVER } from 'rxjs';
import { persist, textOf, type Agent } from 'turnstream';
import {
  Conversations,
  provideTurnstream,
  type ConversationStore,
  type ConversationStoreOptions,
} from 'turnstream/angular';
import { openAICompatible } from 'turnstream/bridge';
import { durable } from 'turnstream/durable';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { TsComposer } from 'turnstream/ui';
import { TsChatHarness, TsComposerHarness } from 'turnstream/ui/testing';
import { renderChat, renderHarness, waitUntil, type Screen } from '../../test/render';

const createAgent = (script?: Script) =>
  openAICompatible({ endpoint: '/openai', files: true, fetch: scriptedAgent({ script }) });
const createRuntimeAgent = (script?: Script) =>
  runtime({ endpoint: '/runtime', fetch: scriptedAgent({ script }) });
const createImage = (name: string) => new File(['x'], name, { type: 'image/png' });
const getTextarea = (screen: Screen) => screen.query<HTMLTextAreaElement>('textarea');
const getDraft = async (composer: TsComposerHarness) => [
  await composer.getText(),
  ...(await composer.getFileNames()),
];
const renderComposer = (options: ConversationStoreOptions, component?: Type<unknown>) =>
  renderHarness(TsComposerHarness, options, component);

async function renderSwitchableChat(initialId?: string, agent: Agent = createAgent()) {
  const id = signal(initialId);
  return { id, ...(await renderComposer({ agent, id })) };
}

afterEach(() => localStorage.clear());

describe('a draft', () => {
  it.each([true, false])(
    'stays in its conversation (rendered before Enter: %s)',
    async (isRendered) => {
      const { harness, screen, chat, id } = await renderSwitchableChat('a');
      await harness.setText('for a');
      await harness.attachFiles([createImage('a.png')]);
      const textarea = getTextarea(screen);
      id.set('b');
      if (isRendered) TestBed.tick();
      textarea.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter' }));
      expect([await getDraft(harness), chat.messages()]).toEqual([[''], []]);
      id.set('a');
      expect(await getDraft(harness)).toEqual(['for a', 'a.png']);
      await harness.send();
      expect([await getDraft(harness), textOf(chat.messages()[0]!)]).toEqual([[''], 'for a']);
    },
  );

  it.each([
    ['a generated id', createAgent],
    ['no id', createRuntimeAgent],
  ])('of a new conversation with %s returns with the next new one', async (_, create) => {
    const { harness, id } = await renderSwitchableChat(undefined, create());
    await harness.setText('new');
    id.set('a');
    expect(await getDraft(harness)).toEqual(['']);
    id.set(undefined);
    expect(await getDraft(harness)).toEqual(['new']);
  });

  it('is not copied to the next new conversation once the app has taken its id', async () => {
    const { harness, chat, id } = await renderSwitchableChat();
    await harness.setText('new');
    id.set(chat.id()!);
    expect(await getDraft(harness)).toEqual(['new']);
    id.set(undefined);
    expect(await getDraft(harness)).toEqual(['']);
  });

  it('keeps its conversation from eviction when there is no storage', async () => {
    TestBed.configureTestingModule({ providers: [provideTurnstream(undefined, { maxIdle: 0 })] });
    const { harness, id } = await renderSwitchableChat('a');
    await harness.setText('for a');
    id.set('b');
    TestBed.tick();
    await new Promise((resolve) => setTimeout(resolve));
    id.set('a');
    expect(await getDraft(harness)).toEqual(['for a']);
  });

  it('is removed by clear(), which leaves the store closed', async () => {
    const { harness, chat, id } = await renderSwitchableChat();
    await harness.setText('new');
    id.set('a');
    await harness.setText('for a');
    await harness.attachFiles([createImage('a.png')]);
    await TestBed.inject(Conversations).clear();
    expect([await getDraft(harness), chat.connection()]).toEqual([[''], 'closed']);
    id.set(undefined);
    expect(await getDraft(harness)).toEqual(['']);
  });

  it('remains, with its files, after a refused send', async () => {
    const { harness } = await renderComposer({
      agent: createAgent(() => NEVER),
      whenBusy: 'reject',
    });
    await harness.setText('one');
    await harness.pressEnter();
    await harness.attachFiles([createImage('a.png')]);
    await harness.setText('two');
    await harness.pressEnter();
    await waitUntil(async () => expect(await getDraft(harness)).toEqual(['two', 'a.png']));
  });

  it('does not return after a failed send, whose message is in the thread', async () => {
    const fetch = scriptedAgent();
    fetch.refuse(403);
    const { harness, chat } = await renderComposer({
      agent: openAICompatible({ endpoint: '/openai', fetch }),
    });
    await harness.setText('one');
    await harness.pressEnter();
    await waitUntil(() => expect(chat.error()).not.toBeNull());
    expect(await getDraft(harness)).toEqual(['']);
  });
});

describe('a restored draft', () => {
  it('keeps the caret at its character', async () => {
    const { harness, screen, chat } = await renderSwitchableChat('a');
    await harness.setText('typed');
    getTextarea(screen).setSelectionRange(2, 2);
    chat.updateComposerDraft({ text: 'stored typed' });
    expect(getTextarea(screen)).toMatchObject({ value: 'stored typed', selectionStart: 9 });
  });

  it('waits for the end of an IME composition, and loses neither text', async () => {
    const { harness, screen, chat } = await renderSwitchableChat('a');
    getTextarea(screen).dispatchEvent(new Event('compositionstart'));
    await harness.setText('に');
    chat.updateComposerDraft({ text: 'stored に' });
    expect(await getDraft(harness)).toEqual(['に']);
    await harness.setText('日本');
    getTextarea(screen).dispatchEvent(new Event('compositionend'));
    expect(await getDraft(harness)).toEqual(['stored 日本']);
  });

  it('does not wait for a composition in the previous conversation', async () => {
    const { harness, screen, id } = await renderSwitchableChat('a');
    getTextarea(screen).dispatchEvent(new Event('compositionstart'));
    await harness.setText('に');
    id.set('b');
    expect(await getDraft(harness)).toEqual(['']);
  });
});

describe('the draft model', () => {
  const modelText = signal('');

  @Component({
    imports: [TsComposer],
    template: `<ts-composer [chat]="chat()" [(draft)]="text" />`,
  })
  class Host {
    readonly chat = input.required<ConversationStore>();
    readonly text = modelText;
  }

  it("reads and writes the current conversation's text", async () => {
    modelText.set('initial');
    const id = signal('a');
    const { harness, chat } = await renderComposer({ agent: createAgent(), id }, Host);
    expect(await getDraft(harness)).toEqual(['initial']);
    await harness.setText('typed');
    expect(modelText()).toBe('typed');
    modelText.set('from the app');
    expect([await getDraft(harness), chat.composerDraft().text]).toEqual([
      ['from the app'],
      'from the app',
    ]);
    id.set('b');
    expect([await getDraft(harness), modelText()]).toEqual([[''], '']);
  });

  it('takes the stored draft in place of its initial value', async () => {
    const options = { agent: createAgent(), id: 'a', storage: persist(localStorage) };
    await (await renderComposer(options)).harness.setText('stored');
    await waitUntil(() => expect(JSON.stringify(localStorage)).toContain('stored'));
    TestBed.resetTestingModule();
    modelText.set('initial');
    const { harness } = await renderComposer(options, Host);
    await waitUntil(async () =>
      expect([await getDraft(harness), modelText()]).toEqual([['stored'], 'stored']),
    );
  });
});

it('keeps a half-filled form across a switch, and removes it when the request closes', async () => {
  const options = [1, 2, 3].map((value) => ({ value, label: `Seat ${value}` }));
  const fields = [
    { name: 'name', type: 'text' },
    { name: 'price', type: 'number' },
    { name: 'window', type: 'boolean' },
    { name: 'seat', type: 'choice', options },
  ] as const;
  const script: Script = ({ results }) =>
    results.length ? ['Done'] : [{ type: 'question', title: 'Trip', fields }];
  const { screen, chat, id } = await renderSwitchableChat(undefined, createRuntimeAgent(script));
  const chatHarness = await screen.getHarness(TsChatHarness);
  await chatHarness.send('go');
  const getInputs = () => screen.queryAll<HTMLInputElement>('form :is(input, select)');
  await waitUntil(() => expect(getInputs()).toHaveLength(4));
  const [request] = await chatHarness.getRequests();
  const values = { name: 'Ada', price: '1.0', window: true, seat: 'Seat 3' };
  for (const [label, value] of Object.entries(values)) await request!.setField(label, value);
  expect(getInputs()[1]!.value).toBe('1.0');

  const conversationId = chat.id()!;
  id.set('other');
  expect(getInputs()).toEqual([]);
  id.set(conversationId);
  expect(getInputs().map((input) => input.checked || input.value)).toEqual(['Ada', '1', true, '2']);
  await chatHarness.clickButton('Answer');
  await waitUntil(() => expect(screen.text).toContain('Done'));
  expect(chat.composerDraft().answers).toEqual({});
});

it('refuses a file of the wrong type or size when it is added, and keeps the others', async () => {
  const agent = durable({ endpoint: '/durable', fetch: scriptedAgent() });
  const composer = (await renderComposer({ agent })).harness;
  await composer.attachFiles([
    new File(['x'], 'a.txt', { type: 'text/plain' }),
    new File(['x'], 'b.png', { type: 'image/png' }),
    new File([new Uint8Array(12e6)], 'c.pdf', { type: 'application/pdf' }),
  ]);
  expect(await composer.getFileNames()).toEqual(['b.png']);
  expect(await composer.getFileErrors()).toEqual([
    'a.txt was not attached. Accepted types: image files, PDF.',
    'c.pdf was not attached. The size limit is 11.0 MB.',
  ]);
  await composer.clickButton('Dismiss');
  expect(await composer.getFileErrors()).toEqual([]);
});

it.each([
  ['cells', 'a\tb\r\n', []],
  ['a file name', 'my image.png', ['my image.png']],
  ['a file URL', 'file:///tmp/my%20image.png', ['my image.png']],
])(
  'pastes either the text or the file, for an image that comes with %s',
  async (_, text, names) => {
    const { screen, chat } = await renderComposer({ agent: createAgent() });
    const clipboardData = {
      types: ['text/plain', 'Files'],
      files: [new File(['x'], 'my image.png')],
      getData: () => text,
    };
    const event = Object.assign(new Event('paste', { bubbles: true, cancelable: true }), {
      clipboardData,
    });
    expect(getTextarea(screen).dispatchEvent(event)).toBe(!names.length);
    expect(chat.composerDraft().files.map(({ name }) => name)).toEqual(names);
  },
);

it('refuses whitespace in a required field, and omits it from an optional one', async () => {
  const fields = [
    { name: 'name', type: 'text', required: true },
    { name: 'note', type: 'text' },
    { name: 'window', type: 'boolean' },
    { name: 'seat', type: 'choice', options: [{ value: 7, label: 'Seven' }] },
  ] as const;
  const script: Script = ({ results }) =>
    results.length ? [JSON.stringify(results[0])] : [{ type: 'question', title: 'Trip', fields }];
  const { harness, chat } = await renderChat({
    agent: createRuntimeAgent(script),
  });
  const turn = chat.send('go');
  await waitUntil(async () => expect(await harness.getRequests()).toHaveLength(1));
  const [request] = await harness.getRequests();
  for (const label of ['name', 'note']) await request!.setField(label, '  ');
  await request!.submit();
  await request!.setField('name', 'Ada');
  await request!.setField('window', true);
  await request!.setField('seat', 'Seven');
  await request!.submit();
  expect(JSON.parse((await turn).text).answer).toEqual({ name: 'Ada', window: true, seat: 7 });
});
