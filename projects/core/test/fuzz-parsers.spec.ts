import { runWithLimits } from './run-with-limits';

it('survives random malformed input, within a limit on memory and time', () => {
  expect(runWithLimits(`${__dirname}/fuzz-parsers.ts`, 120_000)).toEqual([
    'NDJSON',
    'raw text',
    'token events',
    'partial JSON',
    'stored data',
  ]);
}, 120_000);
