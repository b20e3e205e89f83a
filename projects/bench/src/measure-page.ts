import type { Browser, Page } from '@playwright/test';
import { openPage } from './browser-page.ts';

export interface ChatSample {
  readonly mainThreadMs: number;
  /** 0 if no task took 50 ms. */
  readonly longestTaskMs: number;
}

const OBSERVE_LONG_TASKS_SCRIPT = `globalThis.longestTaskMs = 0;
  new PerformanceObserver((list) => (longestTaskMs = Math.max(longestTaskMs, ...list.getEntries().map((task) => task.duration))))
    .observe({ type: 'longtask' })`;

/** Evaluates `expression`, which renders a reply, and returns the main thread's CPU time in ms. */
export async function measureMainThread(page: Page, expression: string): Promise<number> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const getMainThreadMs = async (): Promise<number> =>
    ((await devtools.send('Performance.getMetrics')).metrics.find(
      ({ name }) => name === 'TaskDuration',
    )?.value ?? NaN) * 1000;

  const startMs = await getMainThreadMs();
  await page.evaluate(expression);
  await page.waitForTimeout(100);
  const mainThreadMs = (await getMainThreadMs()) - startMs;
  await page.getByText('The very end.').first().waitFor({ timeout: 5000 });
  return mainThreadMs;
}

/** Streams the reply of `scenario` into a chat in a new page. */
export async function measureChat(
  browser: Browser,
  scenario: Readonly<Record<string, string | number>>,
): Promise<ChatSample> {
  const page = await openPage(browser, scenario);
  await page.evaluate(OBSERVE_LONG_TASKS_SCRIPT);
  const mainThreadMs = await measureMainThread(page, 'sendMessage()');
  const longestTaskMs = await page.evaluate<number>('longestTaskMs');
  await page.close();
  return { mainThreadMs, longestTaskMs };
}
