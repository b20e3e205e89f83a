import { manualChangeDetection } from '@angular/cdk/testing';
import { signal } from '@angular/core';
import { NEVER, concat, from, of } from 'rxjs';
import { persist } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { scriptedAgent, sseFrame, streamResponse, withFaults } from 'turnstream/testing';
import type { TsChatHarness } from 'turnstream/ui/testing';
import { renderChat, waitUntil } from '../../test/render';

async function renderReply(chunks: readonly object[]) {
  const frames$ = from([...chunks, '[DONE]'].map((chunk) => sseFrame(chunk)));
  const fetch = withFaults(() => streamResponse(frames$, 'text/event-stream'));
  return { fetch, ...(await renderChat({ agent: aiSdk({ endpoint: '/chat', fetch }) })) };
}

const createBlock = (id: string, delta: string) => [
  { type: 'text-start', id },
  { type: 'text-delta', id, delta },
  { type: 'text-end', id },
];

it.each([
  ['length', 'cut off at the length limit', true],
  ['content-filter', 'cut off by a content filter', false],
])('says that a reply was cut off after %s', async (finishReason, text, canContinue) => {
  const { harness, screen, chat, fetch } = await renderReply([
    ...createBlock('0', 'Hel'),
    { type: 'finish', finishReason },
  ]);
  const options: object = { body: { model: 'fast' } };
  await chat.send('Hi', options);
  await waitUntil(() =>
    expect(screen.query('ts-notice [role=status]').textContent).toContain(text),
  );
  expect((await harness.getButtonNames()).includes('Continue')).toBe(canContinue);
  if (!canContinue) return;
  // Checked before the next reply ends, which is cut off too.
  await manualChangeDetection(() => harness.clickButton('Continue'));
  expect(screen.text).not.toContain(text);
  expect(await (await harness.getComposer()).isFocused()).toBe(true);
  await waitUntil(() => expect(fetch.requests[1]?.body).toMatch(/"fast".*"Hel".*"Continue from/));
});

it('renders blocks split at a citation as one paragraph, and two messages as two', async () => {
  const { screen, chat } = await renderReply([
    ...createBlock('0', 'It is **very'),
    { type: 'source-url', sourceId: 's', url: 'https://a.example' },
    ...createBlock('1', ' blue**.'),
    ...createBlock('2', 'Bye.'),
  ]);
  await chat.send('Hi');
  await waitUntil(() => {
    const paragraphs = screen.query('[data-role=assistant]').querySelectorAll('ts-markdown p');
    expect([...paragraphs].map(({ textContent }) => textContent)).toEqual([
      'It is very blue.',
      'Bye.',
    ]);
  });
});

it('shows a storage error without Retry, until a reply is unfinished', async () => {
  const setItem = () => {
    throw new DOMException('setItem() exceeded the quota.', 'QuotaExceededError');
  };
  const storage = persist({ getItem: () => null, removeItem: () => undefined, setItem });
  const fetch = scriptedAgent({
    script: ({ text }) => (text === 'one' ? ['Done'] : concat(of('Hel'), NEVER)),
  });
  const { harness, screen, chat } = await renderChat({
    agent: aiSdk({ endpoint: '/ai-sdk', fetch }),
    storage,
  });
  const expectStorageError = () =>
    expect(screen.query('ts-notice [role=alert]').textContent).toContain('storage is full');
  await chat.send('one');
  await waitUntil(expectStorageError);
  expect(await harness.getButtonNames()).not.toContain('Retry');

  await harness.send('two');
  await waitUntil(() => expect(screen.text).toContain('Hel'));
  await chat.stop();
  await waitUntil(expectStorageError);
  expect(await harness.getButtonNames()).toContain('Retry');
});

describe('a turn that is rejected before it starts', () => {
  async function renderRejectingChat() {
    const getSendOptions = jest.fn(() => ({}));
    const id = signal('a');
    const agent = aiSdk({ endpoint: '/ai-sdk', fetch: scriptedAgent() });
    const { harness, screen, chat } = await renderChat({ agent, id, getSendOptions });
    screen.setInputs({ suggestions: ['Help'] });
    await chat.send('one');
    getSendOptions.mockImplementationOnce(() => {
      throw new Error('Choose a model first.');
    });
    return { harness, notice: await harness.getNotice(), chat, id };
  }

  it.each<[string, (harness: TsChatHarness) => Promise<void>]>([
    ['Send', (harness) => harness.send('two')],
    ['a suggestion', (harness) => harness.selectSuggestion('Help')],
    ['Regenerate', (harness) => harness.clickButton('Regenerate')],
  ])('shows its error after %s, until the next turn', async (_, startTurn) => {
    const { harness, notice, chat } = await renderRejectingChat();
    await startTurn(harness);
    expect(await notice.getText()).toContain('Choose a model first.');
    expect([await notice.getButtonNames(), chat.messages().length]).toEqual([[], 2]);
    await chat.send('three');
    expect(await notice.getKind()).toBeNull();
  });

  it('keeps the editor open, and shows its error only in its own conversation', async () => {
    const { harness, notice, id } = await renderRejectingChat();
    const [prompt] = await harness.getMessages();
    await prompt!.setEditorText('typed');
    await prompt!.submitEdit();
    expect([await prompt!.getEditorText(), await notice.getKind()]).toEqual(['typed', 'error']);
    id.set('b');
    expect(await notice.getKind()).toBeNull();
  });
});
