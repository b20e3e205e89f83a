/* Measures in Chromium how saving a turn, and opening a conversation or the list, depend on the number of messages. */
import { launchBrowser, openPage } from './browser-page.ts';
import { getMedian } from './measure.ts';
import { formatMs, formatRatio, printHeader, printRow } from './table.ts';

const CONVERSATION_COUNT = 1000;
const RELOAD_COUNT = 5;

const browser = await launchBrowser();

printHeader('One turn, with its save', 'Storage', '100 messages, ms', '10,000, ms', 'Ratio');
const TURN_SCENARIOS = [
  ['none', false],
  ['IndexedDB', false],
  ['IndexedDB', true],
  ['localStorage', false],
] as const;
for (const [name, hasSecondTab] of TURN_SCENARIOS) {
  const medians: number[] = [];
  for (const historyLength of [100, 10_000]) {
    const page = await openPage(browser);
    const durations = await page.evaluate<number[]>(
      `measureTurns('${name}', ${historyLength}, ${hasSecondTab})`,
    );
    medians.push(getMedian(durations));
    await page.close();
  }
  const [small = NaN, large = NaN] = medians;
  const label = hasSecondTab ? `${name}, with a second tab` : name;
  printRow(label, formatMs(small), formatMs(large), formatRatio(large / small));
}

printHeader('Opening a conversation in IndexedDB', 'Messages', 'Time to first paint, ms');
for (const historyLength of [100, 10_000]) {
  const durations = await measureAfterReloads<number>(1, historyLength, 'measureFirstPaint()');
  printRow(historyLength, formatMs(getMedian(durations)));
}

printHeader(
  `A list of ${CONVERSATION_COUNT} conversations in IndexedDB`,
  'Messages in each',
  'Time to open, ms',
  'Reads of messages',
);
for (const historyLength of [2, 40]) {
  const samples = await measureAfterReloads<{ durationMs: number; messageReadCount: number }>(
    CONVERSATION_COUNT,
    historyLength,
    `measureList(${CONVERSATION_COUNT})`,
  );
  printRow(
    historyLength,
    formatMs(getMedian(samples.map(({ durationMs }) => durationMs))),
    Math.max(...samples.map(({ messageReadCount }) => messageReadCount)),
  );
}
await browser.close();

/** Stores conversations, and evaluates `expression` once after each of several page loads. */
async function measureAfterReloads<Sample>(
  conversationCount: number,
  historyLength: number,
  expression: string,
): Promise<Sample[]> {
  const page = await openPage(browser);
  await page.evaluate(`storeConversations(${conversationCount}, ${historyLength})`);
  const samples: Sample[] = [];
  for (let round = 0; round < RELOAD_COUNT; round++) {
    await page.reload();
    await page.waitForFunction('globalThis.measureList');
    samples.push(await page.evaluate<Sample>(expression));
  }
  await page.close();
  return samples;
}
