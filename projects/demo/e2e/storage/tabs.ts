import { expect, test as base, type BrowserContext, type Page } from '@playwright/test';
import { buildSync } from 'esbuild';
import { setTimeout as delay } from 'node:timers/promises';
import type { Browser } from 'puppeteer-core';
import { scriptedAgent, splitWords, type Script } from 'turnstream/testing';
import { getLaunchOptions } from '../chromium.ts';
import { launchFirefox } from '../firefox.ts';
import { startServer } from '../test-server.ts';
import type { App } from './page.ts';

declare global {
  const app: App;
}

export const STORAGE_NAMES = ['IndexedDB', 'localStorage'] as const;
export const LONG_REPLY = Array.from({ length: 100 }, (_, index) => `word${index}`).join(' ');

/** Unlike a loopback address, this is no secure context, and so has no `navigator.locks`. */
const HOST = 'chat.test';

interface Tabs {
  readonly origin: string;
  /** How often each tool has run. */
  readonly runCounts: { book: number; slow: number };
  open(query?: Record<string, string>): Promise<Page>;
}

interface WorkerFixtures {
  pageScript: string;
  /** Present in the `firefox` project. */
  firefox: Browser | undefined;
}

export const test = base.extend<{ storageName: string; tabs: Tabs }, WorkerFixtures>({
  storageName: ['IndexedDB', { option: true }],
  launchOptions: [
    getLaunchOptions(`--host-resolver-rules=MAP ${HOST} 127.0.0.1`, '--no-proxy-server'),
    { scope: 'worker' },
  ],
  pageScript: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from it.
    ({}, use) => {
      const entryPoints = [`${import.meta.dirname}/page.ts`];
      return use(buildSync({ entryPoints, bundle: true, write: false }).outputFiles[0]?.text ?? '');
    },
    { scope: 'worker' },
  ],
  firefox: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from it.
    async ({}, use, { project }) => {
      if (project.name !== 'firefox') return use(undefined);
      await using browser = await launchFirefox({ 'network.dns.localDomains': HOST });
      await use(browser);
    },
    { scope: 'worker' },
  ],
  async context({ context, firefox }, use) {
    if (!firefox) return use(context);
    await using firefoxContext = await firefox.createBrowserContext();
    // A test that needs more than what both libraries have in common is tagged `@chromium`.
    await use(firefoxContext as unknown as BrowserContext);
  },
  async tabs({ context, storageName, pageScript }, use) {
    const runCounts = { book: 0, slow: 0 };
    const script: Script = ({ text, results: [result] }) => {
      if (result?.type === 'approval' && result.approved) runCounts.book++;
      if (result) return ['done'];
      if (text === 'book') {
        return [{ type: 'approval', name: 'book', title: 'Book?', input: {}, output: 'booked' }];
      }
      if (text === 'slow') return [{ type: 'call', name: 'slow', input: {} }];
      return text === 'long' ? splitWords(LONG_REPLY) : [`re ${text}`];
    };
    const agent = scriptedAgent({ script, delayMs: 30 });
    const server = await startServer(async (request) => {
      const { pathname } = new URL(request.url);
      if (pathname === '/page.js') return new Response(pageScript);
      if (pathname === '/slow-tool') return delay(1500, new Response(`run ${++runCounts.slow}`));
      if (pathname !== '/' && pathname !== '/blank') return agent(request);
      const html = pathname === '/' ? '<script src="page.js"></script>' : '';
      return new Response(html, { headers: { 'content-type': 'text/html' } });
    });
    const origin = server.url.replace('127.0.0.1', HOST);
    const errors: unknown[] = [];
    await use({
      origin,
      runCounts,
      async open(query) {
        const page = await context.newPage();
        page.on('pageerror', (error) => errors.push(error));
        await page.goto(`${origin}/?${new URLSearchParams({ storage: storageName, ...query })}`);
        return page;
      },
    });
    server.close();
    expect(errors).toEqual([]);
  },
});

export async function sendText(page: Page, text: string): Promise<void> {
  await page.evaluate((input) => app.chat.send(input).then(() => undefined), text);
}

export function pollState(page: Page): ReturnType<typeof expect.poll<object>> {
  return expect.poll(() => page.evaluate(() => ({ ...app.chat.state, texts: app.getTexts() })));
}

/** Every tab shows these texts and is idle, also after the first has reloaded. */
export async function expectTexts(pages: Page[], texts: unknown[]): Promise<void> {
  for (const page of pages) await pollState(page).toMatchObject({ texts, busy: false });
  for (const page of pages.slice(0, 1)) {
    await page.reload();
    await pollState(page).toMatchObject({ texts, busy: false, error: null });
  }
}

/** Ends the tab's process, which runs no `pagehide` listener. */
export async function crashTab(page: Page): Promise<void> {
  const session = await page.context().newCDPSession(page);
  session.send('Page.crash').catch(() => undefined);
  await page.waitForEvent('crash');
}
