/* Measures the main-thread time that Chromium takes to render a streamed reply. */
import { launchBrowser } from './browser-page.ts';
import { measureChat, type ChatSample } from './measure-page.ts';
import { getMedian } from './measure.ts';
import { formatMs, printHeader, printRow, formatRatio } from './table.ts';

const ROUND_COUNT = Number(process.env['ROUNDS'] ?? 3);
/** Reply lengths in characters, by Markdown format. */
const TEXT_SIZES = {
  mixed: [5000],
  list: [5000, 50_000],
  table: [5000, 50_000],
  code: [5000, 50_000],
  CJK: [5000, 50_000],
  quote: [20_000, 200_000],
  'quoted lines': [20_000, 200_000],
  'nested list': [20_000, 200_000],
  paragraph: [5000, 50_000],
};
const ITEM_COUNTS = {
  'tool calls': [100, 1000],
  steps: [50, 500],
  sources: [200, 2000],
  'data parts': [200, 2000],
  'reasoning deltas': [250, 2500],
  'tool input deltas': [250, 2500],
};
const SCENARIOS = [
  { client: 'competitor', historyLength: 200, replyType: 'mixed', size: 50_000 },
  { client: 'turnstream', historyLength: 200, replyType: 'mixed', size: 50_000 },
  { client: 'turnstream', historyLength: 10, replyType: 'mixed', size: 50_000 },
  { client: 'turnstream', historyLength: 2000, replyType: 'mixed', size: 50_000 },
  ...Object.entries({ ...TEXT_SIZES, ...ITEM_COUNTS }).flatMap(([replyType, sizes]) =>
    sizes.map((size) => ({ client: 'turnstream', historyLength: 10, replyType, size })),
  ),
];

const browser = await launchBrowser();

function formatReplyLabel(replyType: string, size: number): string {
  if (replyType in ITEM_COUNTS) return `${size} ${replyType}`;
  return replyType === 'CJK' ? `${size} characters of CJK` : `${size / 1000} KB ${replyType}`;
}

const samplesByScenario = SCENARIOS.map(() => [] as ChatSample[]);
for (let round = 0; round < ROUND_COUNT; round++) {
  for (const [index, scenario] of SCENARIOS.entries()) {
    samplesByScenario[index]?.push(await measureChat(browser, scenario));
  }
}
await browser.close();

const medianMainThreadMs = samplesByScenario.map((samples) =>
  getMedian(samples.map(({ mainThreadMs }) => mainThreadMs)),
);
printHeader(
  'Rendering',
  'Page',
  'History length',
  'Reply',
  'Main thread, ms',
  'Longest task, ms',
  'Competitor ÷ turnstream',
);
for (const [index, { client, historyLength, replyType, size }] of SCENARIOS.entries()) {
  const longestTaskMs = getMedian(
    samplesByScenario[index]?.map((sample) => sample.longestTaskMs) ?? [],
  );
  const ratio =
    index === 1 ? formatRatio((medianMainThreadMs[0] ?? NaN) / (medianMainThreadMs[1] ?? NaN)) : '';
  printRow(
    client === 'turnstream' ? '`<ts-chat>`' : '`ai`, `ngx-markdown`',
    historyLength,
    formatReplyLabel(replyType, size),
    formatMs(medianMainThreadMs[index] ?? NaN),
    longestTaskMs ? formatMs(longestTaskMs) : 'under 50',
    ratio,
  );
}
