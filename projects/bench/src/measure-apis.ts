import { createBaseline } from './baseline.ts';
import { createFixture, type ClientRunner } from './fixture.ts';
import { measureMedians } from './measure.ts';
import { protocol } from './protocols/ai-sdk.ts';
import { formatRatio, printHeader, printRow } from './table.ts';
import { createDeltas } from './workloads.ts';

type RunnersByApi = Readonly<Record<string, ClientRunner>>;

/** An API's time as a multiple of the baseline, for many short replies and for one long reply. */
export type ApiResult = readonly [name: string, shortReplyRatio: number, longReplyRatio: number];

export async function measureApis(runners: RunnersByApi): Promise<ApiResult[]> {
  const getShortReplyRatio = await measureRatios(runners, 50, 200);
  const getLongReplyRatio = await measureRatios(runners, 20_000, 1);
  return Object.keys(runners).map((name) => [
    name,
    getShortReplyRatio(name),
    getLongReplyRatio(name),
  ]);
}

export function printApiResults(title: string, results: readonly ApiResult[]): void {
  printHeader(
    `${title}, as a multiple of the baseline`,
    'API',
    '200 replies of 50 deltas',
    '1 reply of 20,000 deltas',
  );
  for (const [name, ...ratios] of results) printRow(name, ...ratios.map(formatRatio));
}

async function measureRatios(
  runners: RunnersByApi,
  deltaCount: number,
  replyCount: number,
): Promise<(name: string) => number> {
  const fixture = createFixture(protocol, { deltas: createDeltas(deltaCount) });
  const createTask = (runClient: ClientRunner) => async (): Promise<string> => {
    for (let index = 1; index < replyCount; index++) await runClient(fixture);
    return runClient(fixture);
  };
  const tasks = Object.entries({ baseline: createBaseline(protocol), ...runners }).map(
    ([name, runClient]) => [name, createTask(runClient)] as const,
  );
  const mediansMs = await measureMedians(Object.fromEntries(tasks), fixture.deltas.join(''));
  return (name) => (mediansMs[name] ?? NaN) / (mediansMs['baseline'] ?? NaN);
}
