import { runWithLimits } from './run-with-limits';

type CaseResult = [protocol: string, input: string, code: string, message: string];

const EXPECTED_CODE_OVERRIDES: Record<string, string> = {
  // Each line is an event here.
  'ndjson: infinite short lines': 'protocol_error',
  // An unreadable chunk triggers a history load, which contains the reply.
  'durable: deep arrays': 'complete',
  // The event is unknown, and the thread's state then has the reply.
  'langgraph: deep arrays': 'complete',
  'langgraph: deep objects': 'complete',
  // An unknown event is skipped, and then the body ends.
  'runtime: deep objects': 'stream_interrupted',
  'openai: deep objects': 'stream_interrupted',
  'text: deep arrays': 'stream_interrupted',
  'text: deep objects': 'stream_interrupted',
};
const EXPECTED_CODES: Record<string, string> = {
  'an infinite line': 'too_large',
  'an infinite line of CJK': 'too_large',
  'infinite short lines': 'too_large',
  'an infinite error body': 'invalid_request',
  'deep arrays': 'protocol_error',
  'deep objects': 'protocol_error',
};

it('fails on infinite or deeply nested input with a specific error, in a heap of 256 MB', () => {
  const results = runWithLimits(`${__dirname}/oversized-input.ts`, 120_000).map(
    (line) => JSON.parse(line) as CaseResult,
  );

  expect(results).toHaveLength(60);
  for (const [protocol, input, code, message] of results) {
    const name = `${protocol}: ${input}`;
    expect([name, code]).toEqual([name, EXPECTED_CODE_OVERRIDES[name] ?? EXPECTED_CODES[input]]);
    expect(message).not.toMatch(/^Maximum call stack|.{500}/);
  }
}, 120_000);
