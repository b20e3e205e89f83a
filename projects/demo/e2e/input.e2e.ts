import { readFile } from 'node:fs/promises';
import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.ts';

const TEXT_FILE = { name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('Hi') };

test('durable refuses a text file when it is picked', async ({ page, chat }) => {
  await chat.open('durable');
  await page.locator('input[type=file]').setInputFiles(TEXT_FILE);
  await expect(page.locator('ts-composer').getByRole('alert')).toContainText('image files, PDF');
  await expect(chat.getButton('Send')).toBeDisabled();
  await expectAccessible(page);
});

test('runtime keeps a preview, a download and a tool card through a reload', async ({
  page,
  chat,
}) => {
  await chat.open('runtime');
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 40, height: 40 } });
  await page
    .locator('input[type=file]')
    .setInputFiles([{ name: 'a.png', mimeType: 'image/png', buffer }, TEXT_FILE]);
  await chat.send('Weather');
  const expectContent = async () => {
    await chat.waitForCompletion();
    await expect(page.getByRole('img', { name: 'a.png' })).toHaveJSProperty('naturalWidth', 40);
    await expect(page.locator('ts-tool-card')).toContainText(/get_forecast.*Done/);
    const download = page.waitForEvent('download');
    await page.getByRole('button', { name: 'Download a.txt' }).click();
    expect(await readFile(await (await download).path(), 'utf8')).toBe('Hi');
  };
  await expectContent();
  await page.reload();
  await expectContent();
});

test('text that is copied with an image is pasted as text', async ({ page, chat, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await chat.open('ai-sdk');
  await chat.textbox.click();
  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(1, 1);
    canvas.getContext('2d');
    const item = new ClipboardItem({ 'text/plain': 'a\tb', 'image/png': canvas.convertToBlob() });
    await navigator.clipboard.write([item]);
  });
  await page.keyboard.press('ControlOrMeta+V');
  await expect(chat.textbox).toHaveValue('a\tb');
  await expect(page.locator('ts-composer li')).toHaveCount(0);
});

test('the keyboard scrolls the thread from the composer, and from a button in it', async ({
  page,
  chat,
}) => {
  const jumpButton = chat.getButton('Jump to the latest message');
  await chat.openWithReply([
    { type: 'text-start', id: 't' },
    { type: 'text-delta', id: 't', delta: 'Line\n\n'.repeat(100) },
    { type: 'text-end', id: 't' },
  ]);
  await chat.send('Go');
  await chat.waitForCompletion();
  await page.keyboard.press('PageUp');
  await expect(jumpButton).toBeVisible();
  await page.keyboard.press('PageDown');
  await expect(jumpButton).toBeHidden();

  for (const key of ['Shift+Tab', 'Shift+Tab', 'Enter']) await page.keyboard.press(key);
  await expect(chat.thread).toBeFocused();
  await page.keyboard.press('Tab');
  await expect(jumpButton).toBeVisible();
  await page.keyboard.press('End');
  await expect(jumpButton).toBeHidden();
});

test("a tool's output of 10 MB is rendered one page at a time", async ({ page, chat }) => {
  await chat.openWithReply([
    { type: 'tool-input-available', toolCallId: 't', toolName: 'read', input: {} },
    { type: 'tool-output-available', toolCallId: 't', output: 'word '.repeat(2e6) },
  ]);
  await chat.send('Go');
  await chat.waitForCompletion();
  await page.locator('summary').click();
  expect(await page.getByRole('group', { name: 'Output' }).textContent()).toHaveLength(20_001);
});

test('a required field refuses spaces', async ({ page, chat }) => {
  const nameField = page.getByLabel('Name on the ticket');
  await chat.open('runtime');
  await chat.send('Book a trip');
  await page.getByLabel('Destination').selectOption('Porto');
  await nameField.fill('  ');
  await chat.getButton('Answer').click();
  await expect(nameField).toBeFocused();
  await expect(nameField).toHaveJSProperty('validity.valueMissing', true);
});

test('an open editor keeps its text through Regenerate', async ({ page, chat }) => {
  const editor = page.getByRole('textbox', { name: 'Edit' });
  await chat.open('ai-sdk');
  await chat.send('Echo one');
  await chat.waitForCompletion();
  await chat.getButton('Edit').click();
  await editor.fill('Echo two');
  await chat.getButton('Regenerate').click();
  await expect(chat.reply).toContainText('2 / 2');
  await chat.waitForCompletion();
  await expect(editor).toHaveValue('Echo two');
  await expect(chat.thread).toBeFocused();
});
