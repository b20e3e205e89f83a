import { runWithLimits } from '../../core/test/run-with-limits';

it('parses random Markdown alike in any deltas, within a limit on memory and time', () => {
  expect(runWithLimits(`${__dirname}/fuzz-markdown.ts`, 120_000)).toEqual(['Markdown']);
}, 120_000);
