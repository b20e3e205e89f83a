import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.ts';

test('an edit and a regeneration keep the earlier versions, across a reload', async ({
  page,
  chat,
  consoleErrors,
}) => {
  await chat.open('ai-sdk');
  for (const text of ['Echo first', 'Echo second']) {
    await chat.send(text);
    await expect(chat.reply).toHaveText(text.replace('Echo ', ''));
    await chat.waitForCompletion();
  }
  await chat.getButton('Edit').first().click();
  await page.getByRole('textbox', { name: 'Edit' }).fill('Echo edited');
  await page.keyboard.press('Enter');
  await expect(chat.replies).toHaveText(['edited']);
  await chat.waitForCompletion();
  await chat.getButton('Regenerate').click();
  await expect(page.getByRole('group', { name: '2 / 2' })).toHaveCount(2);
  await chat.waitForCompletion();

  await page.reload();
  await expect(page.getByRole('group', { name: '2 / 2' })).toHaveCount(2);
  await expectAccessible(page);
  await chat.getButton('Previous version').first().click();
  await expect(chat.replies).toHaveText(['first', 'second']);
  await expect(chat.getButton('Previous version')).toBeFocused();
  await page.route('**/api/agents/ai-sdk', (route) => route.fulfill({ status: 503 }));
  await chat.send('Unsent');
  await chat.getButton('Remove message').click();
  await expect(page.getByRole('article', { name: 'You' })).toHaveCount(2);
  expect(consoleErrors.splice(0)).toEqual([expect.stringContaining('503')]);
});
