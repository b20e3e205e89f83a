import { expect } from '@playwright/test';
import { test } from './fixtures.ts';

const FULLY_VISIBLE = { ratio: 1, timeout: 2000 };

test.use({ viewport: { width: 360, height: 640 } });

test('the composer stays in the viewport with a long error message', async ({ chat }) => {
  await chat.openWithReply([{ type: 'error', errorText: 'Traceback line '.repeat(200) }]);
  await chat.send('Go');
  await expect(chat.getButton('Retry')).toBeInViewport(FULLY_VISIBLE);
  await expect(chat.textbox).toBeInViewport(FULLY_VISIBLE);
});

test('the composer stays in the viewport with 20 attachments', async ({ page, chat }) => {
  await chat.open('runtime');
  await page.locator('input[type=file]').setInputFiles(
    Array.from({ length: 20 }, (_, index) => ({
      name: `The minutes of meeting number ${index}.txt`,
      mimeType: 'text/plain',
      buffer: Buffer.from('x'),
    })),
  );
  await expect(page.getByRole('listitem')).toHaveCount(20);
  await expect(chat.thread).toBeVisible({ timeout: 2000 });
  await expect(chat.textbox).toBeInViewport(FULLY_VISIBLE);
});

test('the composer stays visible with a question in a 240 px high chat', async ({ page, chat }) => {
  await chat.open('runtime');
  const chatElement = page.locator('ts-chat');
  await chatElement.evaluate(({ style }) =>
    Object.assign(style, { height: '240px', overflow: 'clip' }),
  );
  await chat.send('Book a trip');
  await expect(chat.getButton('Answer')).toBeAttached();
  await expect(chat.textbox).toBeInViewport(FULLY_VISIBLE);
});

test('a wide table scrolls horizontally instead of increasing its row height', async ({ chat }) => {
  await chat.open('ndjson');
  const row = `| Something | Another | Configuration | ${'a few words '.repeat(6)} |`;
  await chat.send(`Echo | A | B | C | D |\n|-|-|-|-|\n${row}`);
  await chat.waitForCompletion();
  expect((await chat.reply.getByRole('row').last().boundingBox())!.height).toBeLessThan(150);
});

test('a line break is preserved, and a list is indented to fit a four-digit marker', async ({
  chat,
}) => {
  await chat.open('ndjson');
  await chat.send('Echo **Name:** Ada\n**Born:** 1815\n\n1843. Notes');
  await chat.waitForCompletion();
  expect(await chat.reply.locator('p').first().innerText()).toBe('Name: Ada\nBorn: 1815');
  const indent = await chat.reply
    .locator('ol')
    .evaluate((list) => getComputedStyle(list).paddingLeft);
  expect(parseFloat(indent)).toBeGreaterThan(45);
});

test('the menu closes on a click on a link to the current URL', async ({ page, chat }) => {
  await chat.open('ndjson');
  await chat.getButton('Menu').click();
  await page.getByRole('link', { name: 'New' }).click();
  await expect(chat.textbox).toBeVisible({ timeout: 2000 });
});

for (const [width, height] of [
  [360, 640],
  [667, 375],
  [320, 568],
] as const) {
  test(`the thread and a request's buttons are in view at ${width}×${height}`, async ({
    page,
    chat,
  }) => {
    const expectInView = async (...names: string[]) => {
      await expect(chat.getButton(names[0]!)).toBeVisible();
      for (const name of [...names, 'Send']) {
        await expect(chat.getButton(name)).toBeInViewport(FULLY_VISIBLE);
      }
      expect((await chat.thread.boundingBox())!.height).toBeGreaterThan(48);
    };
    await page.setViewportSize({ width, height });
    await chat.open('runtime');
    await chat.send('Book a trip');
    await expectInView('Answer');
    await page.getByLabel('Destination').selectOption('Porto');
    await page.getByLabel('Name on the ticket').fill('Ada');
    await chat.getButton('Answer').click();
    await expectInView('Approve', 'Decline');

    await page.goto('/bridge');
    await chat.send('Delete the video task');
    await expectInView('Approve', 'Decline', 'Edit');
    for (const path of ['chat', 'shop', 'bridge', 'operators', 'structured', 'store']) {
      await page.goto(`/${path}`);
      await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
      expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBe(width);
    }
  });
}
