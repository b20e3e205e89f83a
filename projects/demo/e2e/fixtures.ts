import AxeBuilder from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';
import { STORY } from '../server/script/reply-texts.ts';
import { ChatDriver } from './chat-driver.ts';

/** These servers return 404 for a conversation that does not exist yet, and Chromium logs it. */
const CONVERSATION_NOT_FOUND_PATTERN = /\/(durable|langgraph\/threads)\/.* status of 404/;

export const test = base.extend<{ chat: ChatDriver; consoleErrors: string[] }>({
  chat: ({ page }, use) => use(new ChatDriver(page)),

  // Every test fails on a console error, which includes any content security policy violation.
  consoleErrors: [
    async ({ context }, use) => {
      const errors: string[] = [];
      context.on('weberror', (error) => errors.push(String(error.error())));
      context.on('console', (message) => {
        const text = `${message.location().url} ${message.text()}`;
        if (message.type() === 'error' && !CONVERSATION_NOT_FOUND_PATTERN.test(text)) {
          errors.push(text);
        }
      });
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const violationMessages = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html }) => `${id}: ${html}`),
  );
  expect(violationMessages).toEqual([]);
}

/** Asserts that the reply equals `STORY`, with no missing or duplicated text. */
export async function expectCompleteStory(chat: ChatDriver): Promise<void> {
  await expect(chat.reply).toContainText('The end.');
  await chat.waitForCompletion();
  await expect(chat.reply).toHaveText(STORY.replace(/## |[*\n]/g, ''));
}
