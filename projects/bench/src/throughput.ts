/*
 * Measures the time from response bytes to conversation state, for one protocol. Each protocol
 * runs in its own process, because an app uses only one.
 */
import { createBaseline } from './baseline.ts';
import { createFixture, type Protocol } from './fixture.ts';
import { measureMedians } from './measure.ts';
import { formatMs, formatRatio, printRow } from './table.ts';
import { WORKLOADS } from './workloads.ts';

const [protocolName = '', workloadFilter = ''] = process.argv.slice(2);
const { protocol } = (await import(`./protocols/${protocolName}.ts`)) as { protocol: Protocol };

for (const workload of WORKLOADS) {
  if (workload.isApplicable?.(protocol, protocolName) === false) continue;
  if (!workload.name.includes(workloadFilter)) continue;
  const fixture = createFixture(protocol, workload.options, workload.chunkSize);
  const clients = {
    baseline: createBaseline(protocol),
    turnstream: protocol.turnstream,
    ...(!workload.shouldSkipCompetitors && protocol.competitors),
  };
  const tasks = Object.fromEntries(
    Object.entries(clients).map(([name, runClient]) => [name, () => runClient(fixture)]),
  );
  const mediansMs = await measureMedians(tasks, fixture.deltas.join(''));
  const { baseline = NaN, turnstream = NaN, ...competitors } = mediansMs;
  const sortedCompetitors = Object.entries(competitors).sort(([, a], [, b]) => a - b);
  printRow(
    protocolName,
    workload.name,
    formatMs(baseline),
    formatMs(turnstream),
    formatRatio(turnstream / baseline),
    sortedCompetitors.map(([name, medianMs]) => `\`${name}\` ${formatMs(medianMs)}`).join(', '),
    sortedCompetitors[0] ? formatRatio(sortedCompetitors[0][1] / turnstream) : '',
  );
}

// A competitor leaves timers running after it is closed, which would keep the process alive.
process.exit();
