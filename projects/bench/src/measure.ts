const WARM_UP_ROUND_COUNT = 3;
const ROUND_COUNT = 15;
/** A task whose total time exceeds this is skipped in the remaining rounds. */
const TIME_BUDGET_MS = 4000;

/**
 * Runs `tasks` round-robin, and returns the median duration of each in milliseconds.
 *
 * @param expected - The text that every run must return.
 */
export async function measureMedians(
  tasks: Readonly<Record<string, () => Promise<string>>>,
  expected: string,
): Promise<Record<string, number>> {
  const samplesByTask = new Map(Object.keys(tasks).map((name) => [name, [] as number[]]));
  for (let round = 0; round < WARM_UP_ROUND_COUNT + ROUND_COUNT; round++) {
    for (const [name, runTask] of Object.entries(tasks)) {
      const samples = samplesByTask.get(name) ?? [];
      if (samples.reduce((sum, sample) => sum + sample, 0) > TIME_BUDGET_MS) continue;
      const startTime = performance.now();
      const actual = await runTask();
      const durationMs = performance.now() - startTime;
      if (actual !== expected) {
        throw new Error(
          `measureMedians(): the result of task "${name}" (${actual.length} characters) differs from \`expected\` (${expected.length} characters).`,
        );
      }
      samples.push(durationMs);
    }
  }
  return Object.fromEntries(
    [...samplesByTask].map(([name, samples]) => [
      name,
      getMedian(samples.slice(Math.min(WARM_UP_ROUND_COUNT, samples.length - 1))),
    ]),
  );
}

export function getMedian(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}
