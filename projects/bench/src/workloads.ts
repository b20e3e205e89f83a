import type { FixtureOptions, Protocol } from './fixture.ts';

export interface Workload {
  readonly name: string;
  readonly options: FixtureOptions;
  readonly chunkSize?: number;
  /** Set where some competitors take about 15 s, and the target is relative to the baseline. */
  readonly shouldSkipCompetitors?: boolean;
  /** Whether the workload applies to a protocol. Default: it applies to all. */
  readonly isApplicable?: (protocol: Protocol, protocolName: string) => boolean;
}

const WORDS = [
  'The ',
  'quick ',
  'brown ',
  'fox, ',
  'très ',
  'jumps',
  ' over',
  ' a ',
  '"lazy" ',
  'dog.\n',
];
const CJK_WORDS = ['今日は', '天気が', 'いい', 'です', 'ね。', '👋'];

export function createDeltas(count: number, words: readonly string[] = WORDS): string[] {
  return Array.from({ length: count }, (_, index) => words[(index * 7) % words.length] ?? '');
}

const deltas = createDeltas(20_000);
const toolInput =
  JSON.stringify({ text: createDeltas(200_000).join('') })
    .slice(0, -2)
    .slice(0, 999_000)
    .replace(/\\+$/, '') + '"}';

export const WORKLOADS: readonly Workload[] = [
  { name: 'one event per chunk', options: { deltas } },
  { name: '16 KB chunks', options: { deltas }, chunkSize: 16_384 },
  { name: 'CJK, one event per chunk', options: { deltas: createDeltas(20_000, CJK_WORDS) } },
  { name: 'history of 10,000 messages', options: { deltas, historyLength: 10_000 } },
  {
    name: 'log of 1,000 turns',
    options: { deltas, turnCount: 1000 },
    chunkSize: 16_384,
    isApplicable: (_, protocolName) => protocolName === 'durable',
  },
  {
    name: 'one 8 MB event in 1 KB chunks',
    options: { deltas: ['x'.repeat(8_000_000)] },
    chunkSize: 1024,
    shouldSkipCompetitors: true,
  },
  {
    name: '1 MB of tool input',
    options: { deltas: toolInput.match(/[^]{1,20}/g) ?? [], isToolInput: true },
    shouldSkipCompetitors: true,
    isApplicable: (protocol) => protocol.canStreamToolInput === true,
  },
];
