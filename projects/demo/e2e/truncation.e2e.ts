import { expect } from '@playwright/test';
import { test } from './fixtures.ts';

test('a reply that reached the length limit says so, and can be continued', async ({
  page,
  chat,
}) => {
  await chat.openWithReply([
    { type: 'text-delta', id: '0', delta: 'The keeper climbed the stairs and' },
    { type: 'finish', finishReason: 'length' },
  ]);
  await chat.send('Tell me a story');
  await expect(page.locator('ts-notice')).toContainText('The reply was cut off');
  await chat.getButton('Continue').click();
  await expect(chat.replies).toHaveCount(2);
  await expect(chat.textbox).toBeFocused();
});
