import { chromium, type Browser, type Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { getLaunchOptions } from '../../demo/e2e/chromium.ts';
import { runCommand } from '../../package/run.ts';

let isPageBuilt = false;

/** Builds the benchmark page once, and launches Chromium with the additional `flags`. */
export function launchBrowser(...flags: string[]): Promise<Browser> {
  if (!isPageBuilt) runCommand('ng', ['build'], { stdio: 'pipe' });
  isPageBuilt = true;
  return chromium.launch(getLaunchOptions(...flags));
}

/** Opens the page from the build output, with `scenario` as its query, and waits 1 s for start-up. */
export async function openPage(
  browser: Browser,
  scenario: Readonly<Record<string, string | number>> = {},
): Promise<Page> {
  const page = await browser.newPage();
  await page.route('**/*', (route) => {
    const fileName = new URL(route.request().url()).pathname.slice(1) || 'index.html';
    return route.fulfill({
      body: readFileSync(`dist/browser/${fileName}`),
      contentType: fileName.endsWith('.js') ? 'text/javascript' : 'text/html',
    });
  });
  await page.goto(
    `http://localhost/?${Object.entries(scenario)
      .map((entry) => entry.join('='))
      .join('&')}`,
  );
  await page.waitForTimeout(1000);
  return page;
}
