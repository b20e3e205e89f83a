import { textOf } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { scriptedAgent } from 'turnstream/testing';
import { renderChat, waitUntil } from '../../test/render';

async function setUp() {
  const server = scriptedAgent();
  const agent = aiSdk({ endpoint: '/ai-sdk', fetch: server });
  const { harness, screen, chat } = await renderChat({
    agent,
    messages: [{ role: 'assistant', content: 'Hello' }],
  });
  const getTexts = () =>
    chat
      .messages()
      .slice(1)
      .map((message) => textOf(message));
  const waitForTexts = (...texts: string[]) =>
    waitUntil(() => expect([getTexts(), chat.busy()]).toEqual([texts, false]));
  return { server, harness, screen, chat, waitForTexts };
}

it('edits a message with a file, and switches between its versions', async () => {
  const { harness, screen, chat, waitForTexts } = await setUp();
  expect(await harness.getButtonNames()).not.toContain('Regenerate');
  await chat.send({ text: 'A', files: [new File(['x'], 'a.txt')] });
  const [prompt] = await harness.getMessages({ role: 'user' });
  await prompt!.setEditorText('B');
  await prompt!.submitEdit();
  await waitForTexts('B', 'You said: B');
  expect(screen.query('[data-role=user]').textContent).toMatch(/a\.txt.*2 \/ 2/s);

  await harness.clickButton('Next version');
  await harness.clickButton('Previous version');
  await waitForTexts('A', 'You said: A');
  expect(screen.query('ts-branch-picker').textContent).toBe('1 / 2');
  expect(document.activeElement).toBe(screen.findButton('Previous version'));
});

it('resends or removes a message that was not delivered', async () => {
  const { harness, server, chat, waitForTexts } = await setUp();
  server.refuse(400, { times: 2 });
  for (const text of ['A', 'B']) await chat.send(text).catch(() => undefined);
  await harness.clickButton('Send again');
  await waitForTexts('A', 'You said: A', 'B');
  await harness.clickButton('Remove message');
  await waitForTexts('A', 'You said: A');
});
