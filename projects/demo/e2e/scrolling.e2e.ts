import { expect, type Locator } from '@playwright/test';
import type { ChatDriver } from './chat-driver.ts';
import { expectCompleteStory, test } from './fixtures.ts';

const getTop = async (locator: Locator) => (await locator.boundingBox())!.y;
const getDistanceToBottom = (thread: Locator) =>
  thread.evaluate((element) =>
    Math.round(element.scrollHeight - element.clientHeight - element.scrollTop),
  );

/** Scrolls to the top, and asserts that the first message does not move as older ones render. */
async function expectStableScrollPosition(
  expectedMessageCount: number,
  { page, thread }: ChatDriver,
) {
  const firstMessage = (await page.getByRole('article').first().elementHandle())!;
  const initialTop = await thread.evaluate((element, message) => {
    element.scrollTop = 0;
    return message.getBoundingClientRect().y;
  }, firstMessage);
  await expect(page.getByRole('article')).toHaveCount(expectedMessageCount);
  expect(Math.abs((await firstMessage.boundingBox())!.y - initialTop)).toBeLessThanOrEqual(1);
}

test('the thread auto-scrolls until the user scrolls up, and the jump button returns to the bottom', async ({
  page,
  chat,
}) => {
  await page.setViewportSize({ width: 390, height: 480 });
  await chat.open('ndjson');
  await chat.startStory();
  await expect(chat.reply).toContainText('winter');
  await expect.poll(() => getDistanceToBottom(chat.thread)).toBe(0);

  await chat.thread.evaluate((element) => element.scrollBy(0, -60));
  const firstParagraph = chat.reply.getByText('The keeper of the last');
  const initialTop = await getTop(firstParagraph);
  await firstParagraph.evaluate((paragraph) => getSelection()!.selectAllChildren(paragraph));
  await expectCompleteStory(chat);
  expect(await getTop(firstParagraph)).toBe(initialTop);
  expect(await page.evaluate(() => String(getSelection()))).toContain('number every line');

  await chat.getButton('Jump to the latest message').click();
  await expect.poll(() => getDistanceToBottom(chat.thread)).toBe(0);
});

test('a thread of 2,000 messages opens at the bottom, and renders older ones without a layout shift', async ({
  page,
  chat,
}) => {
  const messages = Array.from({ length: 2000 }, (_, index) => ({
    messageRef: `m${index}`,
    role: index % 2 ? 'assistant' : 'user',
    content: `Message ${index}`,
  }));
  await page.route('**/long/messages', (route) =>
    route.fulfill({ json: { messages, outputModules: [] } }),
  );
  await page.route('**/long/stream', (route) => route.fulfill({ status: 204 }));
  await chat.open('runtime', { id: 'long' });
  await expect(page.getByText('Message 1999')).toBeInViewport();
  await expect(page.getByRole('article')).toHaveCount(20);

  await expectStableScrollPosition(40, chat);
});

test("a durable server's older page loads without a layout shift", async ({
  page,
  chat,
  request,
}) => {
  const id = crypto.randomUUID();
  const url = `/api/agents/durable/${id}`;
  for (let index = 0; index < 25; index++) {
    await request.post(url, { data: { kind: 'user', body: `Echo Reply${index}.` } });
  }
  await expect.poll(async () => (await request.get(url)).text()).toContain('"Reply24."');

  await chat.open('durable', { id });
  await expect(page.getByRole('article')).toHaveCount(20);
  await chat.thread.evaluate((element) => (element.scrollTop = 0));
  await expect(page.getByRole('article')).toHaveCount(30);

  await expectStableScrollPosition(50, chat);
});

test('the End key resumes auto-scroll', async ({ page, chat }) => {
  await page.setViewportSize({ width: 390, height: 480 });
  await chat.open('ndjson');
  await chat.send(`Echo ${'Line\n\n'.repeat(200)}`);
  await expect.poll(() => chat.reply.locator('p').count()).toBeGreaterThan(30);
  await chat.thread.evaluate((element) => element.scrollBy(0, -300));
  await expect(chat.getButton('Jump to the latest message')).toBeVisible();
  await chat.thread.press('End');
  await chat.waitForCompletion();
  await expect.poll(() => getDistanceToBottom(chat.thread), { timeout: 2000 }).toBe(0);
});

test('expanding long reasoning keeps its start in the viewport', async ({ chat }) => {
  await chat.openWithReply([
    { type: 'reasoning-start', id: 'r' },
    { type: 'reasoning-delta', id: 'r', delta: `First.${'\n\nMore.'.repeat(80)}` },
    { type: 'reasoning-end', id: 'r' },
  ]);
  await chat.send('Think');
  await chat.waitForCompletion();
  await chat.reply.getByText('Reasoning').click();
  await expect
    .poll(() => getDistanceToBottom(chat.thread), { timeout: 2000 })
    .toBeGreaterThan(1000);
  await expect(chat.reply.getByText('First.')).toBeInViewport();
});

test('the store page auto-scrolls during a reply', async ({ page, chat }) => {
  await page.setViewportSize({ width: 390, height: 640 });
  await page.goto('/store');
  await chat.send(`Echo ${'A longer line. '.repeat(30)}Last`);
  const [log, reply] = [page.getByRole('log'), page.locator('p.assistant')];
  await expect(reply).toContainText('Last');
  const getBottom = (locator: Locator) =>
    locator.evaluate((element) => element.getBoundingClientRect().bottom);
  expect(await getBottom(reply)).toBeLessThanOrEqual(await getBottom(log));
});
