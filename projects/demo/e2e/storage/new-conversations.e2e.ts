import { expect, type Page } from '@playwright/test';
import { STORAGE_NAMES, test } from './tabs.ts';

function expectDraft(page: Page, text: string): Promise<void> {
  return expect.poll(() => page.evaluate(() => app.chat.composerDraft.text)).toBe(text);
}

for (const storageName of STORAGE_NAMES) {
  test.describe(`${storageName} storage`, () => {
    test.use({ storageName });

    test("a new conversation's draft survives reloads until it is sent", async ({ tabs }) => {
      const page = await tabs.open({ new: '' });
      for (const text of ['half', 'half done']) {
        await page.evaluate((draft) => app.chat.updateComposerDraft(draft), { text });
        await page.reload();
        await expectDraft(page, text);
      }
      const other = await tabs.open({ new: '' });
      await expectDraft(other, 'half done');

      await page.evaluate(async () => {
        const turn = app.chat.send(app.chat.composerDraft.text);
        app.chat.updateComposerDraft({ text: '' });
        await turn;
      });
      await expectDraft(other, '');
      await other.reload();
      // A send waits for the reads that would restore a draft.
      await other.evaluate(() => app.chat.send('b').then(() => undefined));
      await expectDraft(other, '');
    });
  });
}
