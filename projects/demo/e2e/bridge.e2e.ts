import { expect } from '@playwright/test';
import { getLaunchOptions } from './chromium.ts';
import { test } from './fixtures.ts';

const CHROMIUM_FLAGS = {
  'Native WebMCP': '--enable-features=WebMCP',
  'WebMCP polyfill': '--disable-features=WebMCP',
};

for (const [implementation, flag] of Object.entries(CHROMIUM_FLAGS)) {
  const testWithFlag = test.extend({
    launchOptions: [getLaunchOptions(flag), { scope: 'worker' }],
  });

  testWithFlag(
    `${implementation}: read-only tools run without approval, and mutating tools require it`,
    async ({ page, chat }) => {
      const taskList = page.getByRole('list', { name: 'Tasks' });
      await page.goto('/bridge');
      await expect(page.getByText(implementation)).toBeVisible();
      await chat.send('What is open?');
      await expect(chat.reply).toContainText('Record the demo video');

      await chat.send('Delete the video task');
      await expect(page.locator('ts-request')).toContainText('Task: Record the demo video');
      await chat.getButton('Decline').click();
      await expect(chat.reply).toContainText('I changed nothing');
      await expect(taskList).toContainText('Record the demo video');

      // Navigating away unregisters the page's tools, and navigating back registers them again.
      await page.getByRole('link', { name: 'Store' }).click();
      await expect(taskList).toBeHidden();
      await page.getByRole('link', { name: 'Page tools' }).click();
      await expect(page.getByText('4 tools')).toBeVisible();

      await chat.send('Add Order the cake');
      await expect(page.locator('ts-request').getByRole('definition')).toHaveText('Order the cake');
      await expect(taskList).not.toContainText('cake');
      await chat.getButton('Approve').click();
      await expect(chat.reply).toContainText('up to date');
      await expect(taskList.getByText('Order the cake')).toHaveCount(1);
    },
  );
}
