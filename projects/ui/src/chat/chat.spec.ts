import { parallel } from '@angular/cdk/testing';
import { Component, input, signal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { NEVER, ReplaySubject, concat, of } from 'rxjs';
import { defineTool, textOf, toolbox, type Message } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';
import { openAICompatible } from 'turnstream/bridge';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent, type Script, type Step } from 'turnstream/testing';
import { TsChat, TsPartTemplate, TsToolTemplate, provideChatUi } from 'turnstream/ui';
import { configureProviders, renderChat, waitUntil } from '../../test/render';

const createAgent = (script?: Script) =>
  ndjson({ endpoint: '/ndjson', fetch: scriptedAgent({ script }) });
const neverEndingScript: Script = () => concat(of('Hel'), NEVER);

describe('a turn', () => {
  it("is sent on Enter, and renders the user's input as plain text", async () => {
    const { harness, screen } = await renderChat({ agent: createAgent() });
    const composer = await harness.getComposer();
    await composer.setText('**hi**');
    await composer.pressEnter();
    expect(screen.query('[data-role=user]').textContent).toBe('**hi**');
    expect(await composer.getText()).toBe('');
    await waitUntil(() =>
      expect(screen.query('[data-role=assistant] strong').textContent).toBe('hi'),
    );
  });

  it.each([
    ['Shift+Enter', 'a', { key: 'Enter', shiftKey: true }],
    ["an input method's Enter", 'a', { key: 'Enter', isComposing: true }],
    ["an input method's Enter in Safari", 'a', { key: 'Enter', keyCode: 229 }],
    ['blank text', ' \n', { key: 'Enter' }],
  ])('is not sent on %s', async (_, text, key) => {
    const { harness, screen, chat } = await renderChat({ agent: createAgent() });
    await (await harness.getComposer()).setText(text);
    screen.query('textarea').dispatchEvent(new KeyboardEvent('keydown', key));
    expect(chat.messages()).toEqual([]);
  });

  it('stops, keeps its text, and offers a retry', async () => {
    const { harness, chat } = await renderChat({
      agent: createAgent(neverEndingScript),
    });
    const [composer, notice] = [await harness.getComposer(), await harness.getNotice()];
    await harness.send('one');
    await waitUntil(async () => expect(await harness.getMessages({ text: 'Hel' })).toHaveLength(1));
    await composer.stop();
    const [reply] = await harness.getMessages({ role: 'assistant' });
    expect(await (await reply!.host()).text()).toMatch(/Hel.*Stopped/);
    expect([await reply!.getStatus(), await notice.getKind()]).toEqual(['stopped', 'unfinished']);
    await notice.clickButton('Retry');
    expect([chat.busy(), await composer.isFocused()]).toEqual([true, true]);
  });

  it('restores the draft when it is rejected as busy', async () => {
    const { harness } = await renderChat({
      agent: createAgent(neverEndingScript),
      whenBusy: 'reject',
    });
    await harness.send('one');
    expect(await harness.getButtonNames()).toContain('Stop');
    await harness.send('two');
    await waitUntil(async () => expect(await (await harness.getComposer()).getText()).toBe('two'));
  });

  it.each([
    [503, true],
    [403, false],
  ])('shows an alert on status %d (Retry button: %s)', async (status, isRetryable) => {
    const fetch = scriptedAgent();
    fetch.refuse(status);
    const { harness, screen, chat } = await renderChat({
      agent: ndjson({ endpoint: '/ndjson', fetch }),
    });
    await harness.send('hi');
    await waitUntil(() =>
      expect(screen.query('[role=alert]').textContent).toBe(chat.error()!.message),
    );
    expect((await harness.getButtonNames()).includes('Retry')).toBe(isRetryable);
  });
});

describe('available actions', () => {
  it('include edit and regenerate, but not attachments, for a client history', async () => {
    const { harness, screen, chat } = await renderChat({ agent: createAgent() });
    await chat.send('one');
    expect(await harness.getButtonNames()).not.toContain('Attach files');
    expect(await harness.getButtonNames()).toContain('Regenerate');
    const [message] = await harness.getMessages();
    await message!.setEditorText('two');
    screen
      .query('ts-editor textarea')
      .dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter' }));
    await waitUntil(() =>
      expect(chat.messages().map((message) => textOf(message))).toEqual(['two', 'You said: two']),
    );
  });

  it("keep an editor's text while a turn runs, and while another branch hides its message", async () => {
    const { harness, chat } = await renderChat({ agent: createAgent() });
    await chat.send('one');
    await chat.send('two');
    const getEditorText = async () => (await harness.getMessages())[2]?.getEditorText();
    await (await harness.getMessages())[2]!.setEditorText('typed');
    await chat.regenerate();
    expect(await getEditorText()).toBe('typed');

    await chat.regenerate(chat.messages()[1]!.id);
    expect(await harness.getMessages()).toHaveLength(2);
    await harness.clickButton('Previous version');
    expect(await getEditorText()).toBe('typed');
    await (await harness.getMessages())[2]!.submitEdit();
    expect(textOf(chat.messages()[2]!)).toBe('typed');
  });

  it('include attachments, but not edit or regenerate, for a durable log', async () => {
    const script: Script = ({ files }) => [`Got ${files.join()}`];
    const agent = durable({ endpoint: '/durable', fetch: scriptedAgent({ script }) });
    const { harness, screen, chat } = await renderChat({ agent });
    const dispatchFileEvent = (type: string, selector: string, name: string) => {
      const transfer = {
        types: ['Files'],
        files: [new File(['x'], name, { type: 'application/pdf' })],
      };
      const event = new Event(type, { bubbles: true, cancelable: true });
      screen
        .query(selector)
        .dispatchEvent(Object.assign(event, { dataTransfer: transfer, clipboardData: transfer }));
    };
    dispatchFileEvent('paste', 'textarea', 'a.pdf');
    dispatchFileEvent('drop', 'ts-thread', 'b.pdf');
    dispatchFileEvent('drop', 'textarea', 'c.pdf');
    await harness.clickButton('Remove c.pdf');
    await harness.clickButton('Send');

    await waitUntil(() =>
      expect([screen.query('ts-thread').textContent, chat.busy()]).toEqual([
        expect.stringMatching(/Got a.pdf,b.pdf$/m),
        false,
      ]),
    );
    for (const name of ['Edit', 'Regenerate']) {
      expect(await harness.getButtonNames()).not.toContain(name);
    }
  });
});

describe('the live region', () => {
  function getLiveRegion(politeness: string): Element {
    TestBed.tick();
    return document.querySelector(`[aria-live=${politeness}]`)!;
  }

  it('announces 200 deltas once, without Markdown syntax, and announces an identical reply again', async () => {
    const { chat } = await renderChat({ agent: createAgent(() => Array(200).fill('**a** ')) });
    const observer = new MutationObserver(() => undefined);
    observer.observe(getLiveRegion('polite'), { childList: true, subtree: true });
    for (const text of ['hi', 'again']) {
      await chat.send(text);
      expect(getLiveRegion('polite').textContent).toMatch(/^(a ?){200}$/);
      expect(observer.takeRecords().flatMap(({ addedNodes }) => [...addedNodes])).toHaveLength(1);
    }
  });

  it('announces an approval request immediately', async () => {
    const script: Script = ({ results }) =>
      results.length ? ['Done'] : [{ type: 'call', name: 'wipe', input: {} }];
    const agent = openAICompatible({ endpoint: '/openai', fetch: scriptedAgent({ script }) });
    const execute = jest.fn();
    const tools = toolbox([defineTool({ name: 'wipe', description: 'Wipes.', execute })]);
    const { harness } = await renderChat({ agent, tools });
    await harness.send('go');
    await waitUntil(async () => expect(await harness.getButtonNames()).toContain('Approve'));
    expect(getLiveRegion('assertive').textContent).toMatch(/needed.*wipe/);
    await harness.clickButton('Approve');
    await waitUntil(() => expect(execute).toHaveBeenCalledTimes(1));
  });
});

it('renders one page of a long thread, and more on demand', async () => {
  const messages = Array.from({ length: 2000 }, (_, index) => ({
    role: 'user' as const,
    content: `${index}`,
  }));
  const { harness } = await renderChat({ agent: createAgent(), messages });
  const getFirstTextAndCount = async () => {
    const rendered = await harness.getMessages();
    return [await rendered[0]!.getText(), rendered.length];
  };
  expect(await getFirstTextAndCount()).toEqual(['1980', 20]);
  await harness.clickButton('Show earlier messages');
  expect(await getFirstTextAndCount()).toEqual(['1960', 40]);
});

it('renders many parts in order, and keeps a tool card open while parts are appended', async () => {
  const steps$ = new ReplaySubject<Step>();
  const { harness, screen, chat } = await renderChat({ agent: createAgent(() => steps$) });
  const names = Array.from({ length: 70 }, (_, index) => `tool${index}`);
  const turn = chat.send('go');
  steps$.next({ type: 'tool', name: 'first' });
  await waitUntil(() => (screen.query<HTMLDetailsElement>('details').open = true));
  for (const name of names) steps$.next({ type: 'tool', name });
  steps$.complete();
  await turn;
  const cards = await (await harness.getMessages())[1]!.getToolCards();
  expect(await parallel(() => cards.map((card) => card.getTitle()))).toEqual(['first', ...names]);
  expect(screen.queryAll('details[open]')).toHaveLength(1);
});

it('updates its labels at runtime', async () => {
  const labels = signal({ send: 'Envoyer' });
  configureProviders(provideChatUi({ labels }));
  const { harness } = await renderChat({ agent: createAgent() });
  expect(await harness.getButtonNames()).toContain('Envoyer');
  labels.set({ send: 'Senden' });
  expect(await harness.getButtonNames()).toContain('Senden');
});

@Component({
  imports: [TsChat, TsPartTemplate, TsToolTemplate],
  template: `
    <ts-chat [chat]="chat()">
      <ng-template tsTool="weather" let-call
        ><output>{{ call.output }}</output></ng-template
      >
      <ng-template tsPart="data" let-part let-message="message"
        ><output>{{ part.name }} in {{ message.id }}</output></ng-template
      >
    </ts-chat>
  `,
})
class TemplateHost {
  readonly chat = input.required<ConversationStore>();
}

it('renders a tool or part with a matching custom template, and other parts with the defaults', async () => {
  const message: Message = {
    id: 'm',
    role: 'assistant',
    status: 'complete',
    parts: [
      { type: 'tool', id: '1', name: 'weather', status: 'success', output: 'Sunny' },
      { type: 'tool', id: '2', name: 'search', status: 'error', error: 'No index' },
      { type: 'data', name: 'chart', data: [] },
      { type: 'source', title: 'Trap', url: 'javascript:alert(1)' },
    ],
  };
  const { harness, screen } = await renderChat(
    { agent: createAgent(), messages: [message] },
    TemplateHost,
  );
  expect(screen.queryAll('output').map(({ textContent }) => textContent)).toEqual([
    'Sunny',
    'chart in m',
  ]);
  expect(screen.queryAll('a')).toEqual([]);

  const [card] = await (await harness.getMessages())[0]!.getToolCards();
  expect(await card!.getOutput()).toBe('No index');
  expect(screen.text).toMatch(/search.*Failed.*No index/);
});

it.each([
  ['cancelled', undefined, 'Cancelled'],
  ['cancelled', 'may_have_run', 'May have run'],
  ['unknown', 'may_have_run', 'May have run'],
] as const)(
  'labels a call that is %s with the code %s as "%s"',
  async (status, outcomeCode, label) => {
    const parts = [{ type: 'tool', id: '1', name: 'pay', status, outcomeCode }] as const;
    const messages: Message[] = [{ id: 'm', role: 'assistant', status: 'stopped', parts }];
    const { screen } = await renderChat({ agent: createAgent(), messages });
    expect(screen.queryAll('.ts-tool-status').map(({ textContent }) => textContent.trim())).toEqual(
      [label],
    );
  },
);

it("renders a streaming call's partialInput in its card", async () => {
  const streamedFields = { inputText: '{"city":"Par', partialInput: { city: 'Par' } };
  const message: Message = {
    id: 'm',
    role: 'assistant',
    status: 'streaming',
    parts: [{ type: 'tool', id: '1', name: 'search', status: 'queued', ...streamedFields }],
  };
  const { harness } = await renderChat({ agent: createAgent(), messages: [message] }, TemplateHost);
  const [card] = await (await harness.getMessages())[0]!.getToolCards();
  expect(await card!.getInput()).toContain('"city": "Par"');
});

it.each([
  ['output', { status: 'success', output: 'x'.repeat(1e7) }],
  ['error', { status: 'error', error: 'x'.repeat(1e7) }],
] as const)("renders a tool's %s of 10 MB one page at a time", async (_, fields) => {
  const parts = [{ type: 'tool', id: '1', name: 'read', ...fields }] as const;
  const messages: Message[] = [{ id: 'm', role: 'assistant', status: 'complete', parts }];
  const { harness } = await renderChat({ agent: createAgent(), messages });
  const [card] = await (await harness.getMessages())[0]!.getToolCards();
  expect([await card!.getTitle(), await card!.getStatus()]).toEqual(['read', fields.status]);
  expect(await card!.getOutput()).toHaveLength(20_001);
  await card!.clickButton('Show more (9,980,000 characters left)');
  expect(await card!.getOutput()).toHaveLength(40_001);
});
