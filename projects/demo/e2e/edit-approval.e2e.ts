import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.ts';

test("a client-side tool runs with the user's edit, once it is valid", async ({ page, chat }) => {
  const taskList = page.getByRole('list', { name: 'Tasks' });
  const title = page.getByRole('textbox', { name: 'title' });
  await page.goto('/bridge');
  await expect(page.getByText('4 tools')).toBeVisible();
  await chat.send('Add Order the cake');
  await page.locator('ts-request').getByRole('button', { name: 'Edit' }).click();
  await title.fill('');
  await chat.getButton('Approve').click();
  await expect(page.locator('ts-request').getByRole('alert')).toContainText(
    'Invalid arguments: title',
  );

  await title.fill('Order the pie');
  await chat.getButton('Approve').click();
  await expect(taskList).toContainText('Order the pie');
  await expect(taskList).not.toContainText('cake');
});

test('an edit survives a reload, and is posted to the route', async ({ page, chat }, testInfo) => {
  const input = { amount: 100, orderId: 'A-17', notifyCustomer: true, items: ['mug', 'lamp'] };
  const amount = page.getByRole('textbox', { name: 'amount' });
  await chat.openWithReply([
    { type: 'tool-input-available', toolCallId: 't', toolName: 'refund', input },
    { type: 'tool-approval-request', toolCallId: 't', approvalId: 'a' },
  ]);
  await chat.send('Refund my order');
  await page.locator('ts-request').getByRole('button', { name: 'Edit' }).click();
  await amount.clear();
  await amount.pressSequentially('25.5');
  await page.screenshot({ path: testInfo.outputPath('editor.png') });
  await expect(chat.getButton('Approve')).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);

  await page.reload();
  await expect(amount).toHaveValue('25.5');
  const request = page.waitForRequest('**/api/agents/ai-sdk');
  await chat.getButton('Approve').click();
  expect((await request).postDataJSON()).toHaveProperty('messages.1.parts', [
    expect.objectContaining({ input, approval: expect.objectContaining({ approved: false }) }),
    expect.objectContaining({
      input: { ...input, amount: 25.5 },
      approval: expect.objectContaining({ approved: true }),
    }),
  ]);
});

test('an argument of 10 MB has no control, and the others stay editable', async ({
  page,
  chat,
}) => {
  const input = { path: 'a.txt', content: 'word '.repeat(2e6) };
  await chat.openWithReply([
    { type: 'tool-input-available', toolCallId: 't', toolName: 'write', input },
    { type: 'tool-approval-request', toolCallId: 't', approvalId: 'a' },
  ]);
  await chat.send('Go');
  const request = page.locator('ts-request');
  await request.getByRole('button', { name: 'Edit' }).click();
  await expect(request.getByRole('textbox')).toHaveValue('a.txt');
  await expect(request).toContainText('Too large to edit');
});
