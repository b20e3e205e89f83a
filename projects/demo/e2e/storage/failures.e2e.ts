import { expect, type Page } from '@playwright/test';
import { dumpStorage } from '../dump-storage.ts';
import { STORAGE_NAMES, crashTab, expectTexts, pollState, sendText, test } from './tabs.ts';

const PHOTO_SIZE = 4_000_000;

function expectStorageError(page: Page, pattern: RegExp): Promise<void> {
  const error = { code: 'storage_error', message: expect.stringMatching(pattern) };
  return pollState(page).toMatchObject({ error });
}

/** Random bytes, which the browser cannot compress. */
function sendPhoto(page: Page): Promise<void> {
  return page.evaluate(async (size) => {
    const bytes = Uint8Array.from({ length: size }, () => Math.random() * 256);
    const files = [new File([bytes], 'photo.png', { type: 'image/png' })];
    await app.chat.send({ text: 'photo', files });
  }, PHOTO_SIZE);
}

/** Replaces text in the stored values that contain `marker`, and returns how many there were. */
function rewriteStored(page: Page, marker: string, search: string, replacement: string) {
  return page.evaluate(
    async (change) => {
      let count = 0;
      const rewrite = (text: string) =>
        text.includes(change.marker) && ++count
          ? text.replace(change.search, change.replacement)
          : text;
      for (const [key, text] of Object.entries<string>(localStorage)) {
        if (text.includes('"nodes"')) localStorage.setItem(key, rewrite(text));
      }
      if (count) return count;
      const wait = <T>(request: IDBRequest<T>) =>
        new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
      const database = await wait(indexedDB.open('turnstream:turnstream'));
      const transaction = database.transaction(['nodes', 'attributes'], 'readwrite');
      for (const name of transaction.objectStoreNames) {
        const store = transaction.objectStore(name);
        for (const key of await wait(store.getAllKeys())) {
          const value = await wait<unknown>(store.get(key));
          if (typeof value === 'string') await wait(store.put(rewrite(value), key));
        }
      }
      await new Promise((resolve) => (transaction.oncomplete = resolve));
      database.close();
      return count;
    },
    { marker, search, replacement },
  );
}

for (const storageName of STORAGE_NAMES) {
  test.describe(`${storageName} storage`, () => {
    test.use({ storageName });

    test('keeps all text around a 4 MB photo, and the photo where it has room', async ({
      tabs,
    }) => {
      const page = await tabs.open();
      await sendPhoto(page);
      await sendText(page, 'b');
      await expectTexts([page], ['photo', 're photo', 'b', 're b']);
      const photo = await page.evaluate(async () => {
        const { parts, status } = app.chat.state.messages[0]!;
        const part = parts.find((item) => item.type === 'file')!;
        if (part.notStored) return { status, name: part.name, notStored: true };
        const blob = await new Promise<Blob>((next) => app.chat.loadFile(part).subscribe(next));
        return { status, name: part.name, size: blob.size };
      });
      expect(photo).toEqual({
        status: 'complete',
        name: 'photo.png',
        ...(storageName === 'IndexedDB' ? { size: PHOTO_SIZE } : { notStored: true }),
      });
      await sendText(page, 'c');
    });

    test(
      'opens whole after a tab is killed while it writes',
      { tag: '@chromium' },
      async ({ tabs }) => {
        const page = await tabs.open();
        await sendText(page, 'a');
        // Keeps the origin's web storage in memory, as any other tab would.
        await tabs.open({ id: 'other' });
        await page.evaluate(() => {
          let index = 0;
          setInterval(() => {
            const content = `${index++} ${'x'.repeat(2000)}`;
            app.chat.appendMessages([
              { role: 'user', content },
              { role: 'assistant', content },
            ]);
          });
        });
        await expect.poll(() => page.evaluate(() => app.getTexts().length)).toBeGreaterThan(100);
        await crashTab(page);

        const reopened = await tabs.open();
        await expect.poll(() => reopened.evaluate(() => app.getTexts().length)).toBeGreaterThan(2);
        await pollState(reopened).toMatchObject({ error: null });
        const [first, second, ...rest] = await reopened.evaluate(() => app.getTexts());
        expect([first, second, rest.length % 2]).toEqual(['a', 're a', 0]);
        expect(rest.map((text) => parseInt(text))).toEqual(rest.map((_, index) => index >> 1));
      },
    );

    test(
      'reports a full quota, and saves everything once there is room',
      { tag: '@chromium' },
      async ({ tabs, context }) => {
        const session = await context.newCDPSession(await context.newPage());
        const { origin } = tabs;
        // Before the first write, because IndexedDB caches how much room it has.
        await session.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: PHOTO_SIZE / 4 });
        const page = await tabs.open();
        await sendText(page, 'a');
        if (storageName === 'localStorage') {
          await page.evaluate(() => {
            for (let length = 2 ** 22; length >= 1; length /= 2) {
              try {
                localStorage.setItem('filler', (localStorage['filler'] ?? '') + 'x'.repeat(length));
              } catch {
                // The next length may fit.
              }
            }
          });
        }
        await sendPhoto(page);
        await expectStorageError(page, /storage is full/);
        const texts = ['a', 're a', 'photo', 're photo'];
        await pollState(page).toMatchObject({ texts });
        // A key-value store that is this full has no room for the text either.
        if (storageName === 'IndexedDB') {
          await expect.poll(() => dumpStorage(page)).toMatch(/re photo/);
        }

        await session.send('Storage.overrideQuotaForOrigin', { origin });
        await page.evaluate(() => localStorage.removeItem('filler'));
        await sendText(page, 'b');
        await expectTexts([page], [...texts, 'b', 're b']);
      },
    );

    test('reports a corrupt record, and does not overwrite it', async ({ tabs }) => {
      const page = await tabs.open();
      await sendText(page, 'a');
      await page.goto(`${tabs.origin}/blank`);
      expect(await rewriteStored(page, 're a', '{', '#')).toBe(1);
      const damaged = await tabs.open();
      await expectStorageError(damaged, /corrupt/);
      await sendText(damaged, 'b');
      await damaged.goto(`${tabs.origin}/blank`);

      expect(await rewriteStored(page, 're a', '#', '{')).toBe(1);
      await pollState(await tabs.open()).toMatchObject({
        texts: expect.arrayContaining(['a', 're a']),
      });
    });

    test('reports a newer format, and leaves it unchanged', async ({ tabs }) => {
      const page = await tabs.open();
      await sendText(page, 'a');
      await page.goto(`${tabs.origin}/blank`);
      expect(await rewriteStored(page, '"version":2', '"version":2', '"version":3')).toBe(1);
      const outdated = await tabs.open();
      await expectStorageError(outdated, /newer version/);
      // IndexedDB still opens the messages, so only a key-value store lacks the history.
      if (storageName === 'localStorage') {
        await expect(sendText(outdated, 'b')).rejects.toThrow(/was not sent/);
      }
      await sendText(outdated, 'b');
      await expectStorageError(outdated, /newer version/);
      await outdated.goto(`${tabs.origin}/blank`);

      expect(await rewriteStored(page, '"version":3', '"version":3', '"version":2')).toBe(1);
      await expectTexts([await tabs.open()], ['a', 're a']);
    });

    const OBSTACLES = {
      missing: (name: string) => Reflect.deleteProperty(window, name),
      blocked: (name: string) =>
        Object.defineProperty(window, name, {
          get() {
            throw new DOMException('Access is denied for this document.', 'SecurityError');
          },
        }),
    };
    for (const [obstacle, install] of Object.entries(OBSTACLES)) {
      test(
        `works in memory where it is ${obstacle}, and says so`,
        { tag: '@chromium' },
        async ({ tabs }) => {
          const page = await tabs.open();
          await sendText(page, 'a');
          await page.addInitScript(
            install,
            storageName === 'IndexedDB' ? 'indexedDB' : storageName,
          );
          await page.reload();
          await expectStorageError(page, /^This conversation cannot be saved on this device/);
          await sendText(page, 'b');
          await pollState(page).toMatchObject({ texts: ['b', 're b'], busy: false });
          await expectTexts([await tabs.open()], ['a', 're a']);
        },
      );
    }
  });
}

test('IndexedDB imports what persist(localStorage) has stored', async ({ tabs }) => {
  const page = await tabs.open({ storage: 'localStorage' });
  await sendText(page, 'a');
  await page.evaluate(() => app.chat.updateComposerDraft({ text: 'half' }));
  await page.goto(`${tabs.origin}/blank`);
  const upgraded = await tabs.open();
  await expectTexts([upgraded], ['a', 're a']);
  await expect.poll(() => upgraded.evaluate(() => app.chat.composerDraft.text)).toBe('half');
  expect(await upgraded.evaluate(() => localStorage.length)).toBe(0);
});

test('a draft survives a reload while IndexedDB is busy', async ({ tabs }) => {
  const page = await tabs.open();
  await sendText(page, 'a');
  await page.evaluate(() => app.chat.updateComposerDraft({ text: 'first' }));
  await page.evaluate(
    () =>
      new Promise<void>((resolve) => {
        const request = indexedDB.open('turnstream:turnstream');
        request.onsuccess = () => {
          const store = request.result
            .transaction('attributes', 'readwrite')
            .objectStore('attributes');
          const keepBusy = (): void => void (store.count().onsuccess = keepBusy);
          keepBusy();
          app.chat.updateComposerDraft({ text: 'second' });
          resolve();
        };
      }),
  );
  await page.reload();
  await expect.poll(() => page.evaluate(() => app.chat.composerDraft.text)).toBe('second');
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});
