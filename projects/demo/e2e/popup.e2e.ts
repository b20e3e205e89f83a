import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.ts';

test.beforeEach(({ page }) => page.goto('/shop'));

test('the popup moves focus in and back, and marks a reply that arrives while it is closed', async ({
  page,
  chat,
}) => {
  await chat.getButton('Support').press('Enter');
  await expect(chat.textbox).toBeFocused();
  await chat.getButton('Ask the warehouse').click();
  await expect(page.getByRole('timer')).toHaveText(/Still working… \d s/);
  await page.keyboard.press('Escape');
  await expect(chat.getButton('Support')).toBeFocused();
  await expect(page.getByText('Support, new message')).toBeVisible();
  await chat.getButton('Support, new message').click();
  await expect(chat.reply).toContainText(/Harbour assistant.*in stock/s);
  await chat.getButton('Good reply').click();
  await expect(chat.getButton('Good reply')).toHaveAttribute('aria-pressed', 'true');
  await expectAccessible(page);

  await chat.getButton('Edit').click();
  await expect(page.getByRole('textbox', { name: 'Edit' })).toBeFocused();
  await page.keyboard.press('Escape');
  await expect(page.locator('ts-editor')).toBeHidden();
  await expect(chat.textbox).toBeVisible();
});

test('the sidebar docks beside the page, and an approval shows its exact JSON on demand', async ({
  page,
  chat,
}) => {
  await page.getByLabel('Dock the assistant').check();
  await chat.getButton('Support').click();
  await chat.getButton('Return the grinder').click();
  const ordersBox = (await page.getByRole('region', { name: 'Your orders' }).boundingBox())!;
  expect((await page.getByRole('dialog').boundingBox())!.x).toBe(ordersBox.width);
  await expect(page.getByRole('term')).toContainText(['Order id', 'Amount in euros']);
  await page.getByText('Exact JSON').click();
  await expect(page.getByRole('group', { name: 'Input' })).toContainText('"amountInEuros": 89');
  await expectAccessible(page);
  await chat.getButton('Approve').click();
  await expect(chat.reply).toContainText('refunded €89');
  await chat.getButton('Close').click();
  await expect(chat.getButton('Support')).toBeFocused();
});

test.describe('on a touch phone', () => {
  test.use({
    viewport: { width: 360, height: 640 },
    hasTouch: true,
    isMobile: true,
    colorScheme: 'dark',
  });

  test('Approve, Stop and Retry do not open the on-screen keyboard', async ({ chat }) => {
    await chat.getButton('Support').tap();
    await chat.getButton('Return the grinder').tap();
    await chat.getButton('Approve').tap();
    await expect(chat.thread).toBeFocused();
    await chat.waitForCompletion();
    await chat.textbox.fill('Ask the warehouse');
    await chat.getButton('Send').tap();
    await chat.getButton('Stop').tap();
    await expect(chat.getButton('Send')).toBeFocused();
    await chat.getButton('Retry').tap();
    await expect(chat.thread).toBeFocused();
  });

  test('the popup is a full-screen modal, where Enter breaks a line and the button sends', async ({
    page,
    chat,
  }) => {
    await chat.getButton('Support').tap();
    await expect(page.locator('dialog:modal')).toBeFocused();
    expect(await page.getByRole('dialog').boundingBox()).toEqual({
      x: 0,
      y: 0,
      width: 360,
      height: 640,
    });
    await chat.send('My kettle');
    await expect(chat.textbox).toHaveValue('My kettle\n');
    await chat.getButton('Send').tap();
    await chat.waitForCompletion();
    await expectAccessible(page);

    await page.setViewportSize({ width: 900, height: 700 });
    await expect(page.locator('dialog:modal')).toHaveCount(0);
    await expect(chat.textbox).toBeFocused();
    await page.setViewportSize({ width: 360, height: 640 });
    await expect(page.locator('dialog:modal')).toBeVisible();
    await chat.getButton('Close').tap();
    await expect(chat.getButton('Support')).toBeFocused();
  });
});
