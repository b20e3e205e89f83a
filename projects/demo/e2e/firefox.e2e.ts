import { expect, test as base } from '@playwright/test';
import type { Browser, Page } from 'puppeteer-core';
import { launchFirefox } from './firefox.ts';

const test = base.extend<{ tab: Page }, { firefox: Browser }>({
  firefox: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from it.
    async ({}, use) => {
      await using browser = await launchFirefox();
      await use(browser);
    },
    { scope: 'worker' },
  ],
  async tab({ firefox }, use) {
    await using context = await firefox.createBrowserContext();
    const tab = await context.newPage();
    const errors: unknown[] = [];
    tab.on('pageerror', (error) => errors.push(error));
    await tab.setViewport({ width: 1280, height: 720 });
    await use(tab);
    expect(errors).toEqual([]);
  },
});

async function sendText(tab: Page, text: string): Promise<void> {
  await (await tab.waitForSelector('ts-composer textarea'))?.type(text);
  await tab.keyboard.press('Enter');
}

function pollLastMessage(tab: Page) {
  return expect.poll(() =>
    tab.$$eval('ts-message', (messages) => ({
      count: messages.length,
      status: messages.at(-1)?.getAttribute('data-status'),
      text: messages.at(-1)?.textContent,
    })),
  );
}

test('every protocol streams a reply, which is there after a reload', async ({ tab, baseURL }) => {
  test.slow();
  await tab.goto(`${baseURL}/`);
  const linkSelector = 'nav[aria-label="Protocols"] a';
  await tab.waitForSelector(linkSelector);
  const urls = await tab.$$eval(linkSelector, (links) => links.map(({ href }) => href));
  expect(urls.length).toBeGreaterThan(5);
  for (const url of urls) {
    const expected = { status: 'complete', text: expect.stringContaining('made up') };
    await tab.goto(url);
    await sendText(tab, 'What is the weather in Oslo?');
    await pollLastMessage(tab).toMatchObject(expected);
    await tab.reload();
    await pollLastMessage(tab).toMatchObject(expected);
  }
});

for (const [protocol, status] of [
  ['durable', 'complete'],
  ['ndjson', 'interrupted'],
] as const) {
  test(`on ${protocol}, a reply is ${status} after a disconnect`, async ({ tab, baseURL }) => {
    await tab.goto(`${baseURL}/chat?protocol=${protocol}`);
    await sendText(tab, 'Tell me a story');
    const text = expect.stringContaining('The keeper');
    await pollLastMessage(tab).toMatchObject({ status: 'streaming', text });
    await tab.click('button::-p-text(Drop)');
    await pollLastMessage(tab).toMatchObject({ count: 2, status, text });
  });
}
