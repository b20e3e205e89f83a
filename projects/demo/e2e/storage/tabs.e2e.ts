import { expect } from '@playwright/test';
import { dumpStorage } from '../dump-storage.ts';
import {
  LONG_REPLY,
  STORAGE_NAMES,
  crashTab,
  expectTexts,
  pollState,
  sendText,
  test,
} from './tabs.ts';

const PARTIAL_REPLY = expect.stringMatching(/^word0 .*word20 /);

for (const storageName of STORAGE_NAMES) {
  test.describe(`tabs on ${storageName}`, () => {
    test.use({ storageName });

    test('a tab that opens during a reply shows it live, on a plain-HTTP origin', async ({
      tabs,
    }) => {
      const first = await tabs.open();
      expect(await first.evaluate(() => 'locks' in navigator)).toBe(false);
      await first.evaluate(() => void app.chat.send('long'));
      const second = await tabs.open();
      await pollState(second).toMatchObject({ busy: true, texts: ['long', PARTIAL_REPLY] });
      await expectTexts([second, first], ['long', LONG_REPLY]);
    });

    test('a tab that opens while a tool runs leaves it running', async ({ tabs }) => {
      const first = await tabs.open();
      await first.evaluate(() => void app.chat.send('slow'));
      await pollState(first).toMatchObject({ requests: [{ kind: 'approval' }] });
      await first.evaluate(() =>
        app.chat.respond(app.chat.state.requests[0]!.id, { approved: true }),
      );
      const second = await tabs.open();
      await expectTexts([second, first], ['slow', 'done']);
      expect(tabs.runCounts.slow).toBe(1);
    });

    test('an edit and a reset stand when another tab sends', async ({ tabs }) => {
      const [first, second] = [await tabs.open(), await tabs.open()];
      await sendText(first, 'a');
      await sendText(first, 'b');
      await first.evaluate(async () => {
        await app.chat.edit(app.chat.state.messages[0]!.id, 'edited');
      });
      await sendText(second, 'c');
      await expectTexts([first, second], ['edited', 're edited', 'c', 're c']);
      await first.evaluate(() => app.chat.reset());
      await pollState(second).toMatchObject({ texts: [] });
      await sendText(second, 'd');
      await expectTexts([first, second], ['d', 're d']);
    });

    test('clear() empties every tab, and nothing is written back', async ({ tabs }) => {
      const [first, second] = [await tabs.open(), await tabs.open()];
      await second.evaluate(() => {
        void app.chat.send('long');
        app.chat.updateComposerDraft({ text: 'secret' });
      });
      await pollState(first).toMatchObject({ texts: ['long', PARTIAL_REPLY] });
      await first.evaluate(() => app.storage.clear());
      await pollState(second).toMatchObject({ texts: [], busy: false });
      await second.close({ runBeforeUnload: true });
      await expectTexts([first], []);
      expect(await dumpStorage(first)).not.toMatch(/long|word|secret/);
    });

    test('each reply follows its own question when three tabs send at once', async ({ tabs }) => {
      const pages = [await tabs.open(), await tabs.open(), await tabs.open()];
      const sendTime = Date.now() + 500;
      await Promise.all(
        pages.map((page, index) =>
          page.evaluate(
            async ([text, time]) => {
              await new Promise((resolve) => setTimeout(resolve, time - Date.now()));
              await app.chat.send(text);
            },
            [`${index}`, sendTime] as const,
          ),
        ),
      );
      const questions = (await pages[0]!.evaluate(() => app.getTexts())).filter(
        ({ length }) => length === 1,
      );
      expect(questions.toSorted()).toEqual(['0', '1', '2']);
      await expectTexts(
        pages,
        questions.flatMap((text) => [text, `re ${text}`]),
      );
    });

    test('one answer counts when one tab approves and another declines', async ({ tabs }) => {
      const pages = [await tabs.open(), await tabs.open(), await tabs.open()];
      await pages[2]!.evaluate(() => void app.chat.send('book'));
      for (const page of pages) await pollState(page).toMatchObject({ requests: [{}] });
      const id = await pages[0]!.evaluate(() => app.chat.state.requests[0]!.id);
      const [isApproved, isDeclined] = await Promise.all(
        [true, false].map((approved, index) =>
          pages[index]!.evaluate(
            (answer) => app.chat.respond(answer.id, { approved: answer.approved }),
            { id, approved },
          ),
        ),
      );
      expect(isApproved).toBe(!isDeclined);
      await expectTexts(pages, ['book', 'done']);
      expect(tabs.runCounts.book).toBe(isApproved ? 1 : 0);
      for (const page of pages) {
        const parts = await page.evaluate(() => app.chat.state.messages[1]!.parts);
        expect(parts[0]).toMatchObject({ status: isApproved ? 'success' : 'cancelled' });
      }
    });

    test(
      'a tab says that the tab of a reply has crashed, and can retry',
      { tag: '@chromium' },
      async ({ tabs }) => {
        const [first, second] = [await tabs.open(), await tabs.open()];
        await first.evaluate(() => void app.chat.send('long'));
        await pollState(second).toMatchObject({ texts: ['long', PARTIAL_REPLY] });
        await crashTab(first);
        await pollState(second).toMatchObject({
          busy: false,
          texts: ['long', PARTIAL_REPLY],
          error: {
            message: 'The tab that was getting this reply has been closed.',
            retryable: true,
          },
        });
        await second.evaluate(async () => void (await app.chat.retry()));
        await expectTexts([second], ['long', LONG_REPLY]);
      },
    );

    test('a durable send is not kept waiting by six hidden tabs', async ({ tabs }) => {
      const query = { protocol: 'durable' };
      const sender = await tabs.open(query);
      await sendText(sender, 'a');
      const hiddenTabs = [];
      for (let index = 0; index < 6; index++) {
        const page = await tabs.open(query);
        await pollState(page).toMatchObject({ texts: ['a', 're a'] });
        // A headless browser hides no tab.
        await page.evaluate(() => {
          Object.defineProperty(document, 'visibilityState', { value: 'hidden', writable: true });
          document.dispatchEvent(new Event('visibilitychange'));
        });
        hiddenTabs.push(page);
      }
      await sendText(sender, 'b');
      await hiddenTabs[0]!.evaluate(() => {
        Object.assign(document, { visibilityState: 'visible' });
        document.dispatchEvent(new Event('visibilitychange'));
      });
      await expectTexts([sender, hiddenTabs[0]!], ['a', 're a', 'b', 're b']);
    });
  });
}

test('two tabs that write to an asynchronous store at once lose no message', async ({ tabs }) => {
  const openTab = () => tabs.open({ storage: 'asynchronous' });
  const pages = [await openTab(), await openTab()];
  await Promise.all(
    pages.map((page, pageIndex) =>
      page.evaluate(async (prefix) => {
        for (let index = 0; index < 20; index++) {
          app.chat.appendMessages([{ role: 'user', content: `${prefix}-${index}` }]);
          await new Promise((resolve) => setTimeout(resolve, 20));
        }
      }, pageIndex),
    ),
  );
  // Its request waits until the tab's earlier writes have ended.
  for (const page of pages) await sendText(page, 'end');
  const reopened = await openTab();
  const countMessages = () => app.getTexts().filter((text) => /\d-\d/.test(text)).length;
  await expect.poll(() => reopened.evaluate(countMessages)).toBe(40);
});
