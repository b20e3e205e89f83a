/* Measures main-thread time in Chromium for Markdown renderers, at one update per frame. */
import type { Browser } from '@playwright/test';
import { launchBrowser, openPage } from './browser-page.ts';
import { measureChat, measureMainThread } from './measure-page.ts';
import { getMedian } from './measure.ts';
import { formatMs, formatRatio, printHeader, printRow } from './table.ts';

const ROUND_COUNT = Number(process.env['ROUNDS'] ?? 3);
/** In characters. */
const SIZES = [20_000, 100_000];
const FASTEST_COMPETITOR = 'streaming-markdown';
/** streamdown takes as long as the others together, so it runs only in the first round. */
const RENDERERS = ['baseline', 'turnstream', FASTEST_COMPETITOR, 'streamdown'];

interface Sample {
  readonly renderer: string;
  readonly round: number;
  readonly mainThreadMs: number;
  readonly slowFrameCount: number;
}

async function measureRenderers(browser: Browser, size: number): Promise<Sample[]> {
  const samples = [];
  for (let round = 0; round < ROUND_COUNT; round++) {
    for (const renderer of round ? RENDERERS.slice(0, -1) : RENDERERS) {
      const page = await openPage(browser);
      await page.evaluate(`prepareMarkdown('${renderer}', ${size})`);
      const mainThreadMs = await measureMainThread(page, 'streamMarkdown()');
      const slowFrameCount = await page.evaluate<number>('slowFrameCount');
      samples.push({ renderer, round, mainThreadMs, slowFrameCount });
      await page.close();
    }
  }
  return samples;
}

const unthrottledBrowser = await launchBrowser('--disable-frame-rate-limit', '--disable-gpu-vsync');
printHeader(
  'Markdown',
  'Renderer',
  'Reply',
  'Main thread, ms',
  'Updates over 16.7 ms',
  `\`${FASTEST_COMPETITOR}\` ÷ this`,
);
for (const size of SIZES) {
  const samples = await measureRenderers(unthrottledBrowser, size);
  const competitorSamples = samples.filter(({ renderer }) => renderer === FASTEST_COMPETITOR);
  for (const name of RENDERERS) {
    const getMedianValue = (select: (sample: Sample) => number): number =>
      getMedian(samples.filter(({ renderer }) => renderer === name).map(select));
    printRow(
      name,
      `${size / 1000} KB`,
      formatMs(getMedianValue(({ mainThreadMs }) => mainThreadMs)),
      getMedianValue(({ slowFrameCount }) => slowFrameCount),
      formatRatio(
        getMedianValue(
          ({ round, mainThreadMs }) =>
            (competitorSamples[round]?.mainThreadMs ?? NaN) / mainThreadMs,
        ),
      ),
    );
  }
}
await unthrottledBrowser.close();

const browser = await launchBrowser();
printHeader(
  '`<ts-chat>` with highlighting and math',
  'Reply',
  'Main thread, ms',
  'Longest task, ms',
);
for (const size of SIZES) {
  const scenario = { client: 'turnstream', historyLength: 10, replyType: 'math', size };
  const { mainThreadMs, longestTaskMs } = await measureChat(browser, scenario);
  printRow(
    `${size / 1000} KB`,
    formatMs(mainThreadMs),
    longestTaskMs ? formatMs(longestTaskMs) : 'under 50',
  );
}
await browser.close();
