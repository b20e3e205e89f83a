/* Runs the `SUITES` named in the arguments, or all of them. */
import { availableParallelism, cpus } from 'node:os';
import { runCommand } from '../../package/run.ts';
import { printHeader } from './table.ts';

const PROTOCOLS = [
  'ndjson',
  'durable',
  'runtime',
  'openai',
  'ag-ui',
  'ai-sdk',
  'text',
  'openai-responses',
  'langgraph',
  'a2a',
];
const runScript = (scriptName: string, ...args: string[]): unknown =>
  runCommand(process.execPath, ['--expose-gc', `src/${scriptName}.ts`, ...args]);

const SUITES: Readonly<Record<string, () => unknown>> = {
  throughput() {
    printHeader(
      'Throughput',
      'Protocol',
      'Workload',
      'Baseline, ms',
      'turnstream, ms',
      'turnstream ÷ baseline',
      'Competitors, ms',
      'Fastest competitor ÷ turnstream',
    );
    for (const protocolName of PROTOCOLS) runScript('throughput', protocolName);
  },
  apis: () => ['core-apis', 'angular-apis'].map((scriptName) => runScript(scriptName)),
  scaling: () => ['scaling', 'part-scaling'].map((scriptName) => runScript(scriptName)),
  json: () => runScript('partial-json'),
  resources: () => runScript('resources'),
  storage: () => runScript('storage'),
  rendering: () => runScript('rendering'),
  markdown: () => runScript('markdown'),
};

const selectedSuites = process.argv.slice(2);
console.log(
  `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`,
);
for (const [name, runSuite] of Object.entries(SUITES)) {
  if (!selectedSuites.length || selectedSuites.includes(name)) runSuite();
}
