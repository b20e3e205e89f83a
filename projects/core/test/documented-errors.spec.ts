import { readFileSync } from 'node:fs';
import { lastValueFrom } from 'rxjs';
import {
  StreamError,
  defineTool,
  openConversation,
  selectPartialObject,
  toolbox,
  type ErrorCode,
} from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { scriptedAgent, type Script } from 'turnstream/testing';

const createAgent = (script: Script) =>
  aiSdk({ endpoint: '/ai-sdk', fetch: scriptedAgent({ script }) });

/** The operations that fail with the codes whose `retryable` is set where they are thrown. */
const FAILURES: Partial<Record<ErrorCode, () => Promise<unknown>>> = {
  turn_limit() {
    const tool = defineTool({ name: 'a', description: 'A.', readOnly: true, execute: () => 1 });
    const agent = createAgent(() => [{ type: 'call', name: 'a', input: {} }]);
    return openConversation(agent, { tools: toolbox([tool]) }).send('Hi');
  },
  invalid_output() {
    const agent = createAgent(() => ['{']);
    const events$ = agent.turn({ messages: [{ role: 'user', content: 'Hi' }] });
    return lastValueFrom(events$.pipe(selectPartialObject(agent)));
  },
};

const documentedRows = [
  ...readFileSync('docs/errors.md', 'utf8').matchAll(
    /^\| (`[a-z_`, ]+`) +\|.*\| (yes|no)\b[^|]*\|$/gm,
  ),
].flatMap(([, codes = '', answer]) =>
  codes
    .split(',')
    .map((code) => [code.replace(/[` ]/g, '') as ErrorCode, answer === 'yes'] as const),
);

it('documents every error code once', () => {
  const source = readFileSync(`${__dirname}/../src/model/error-data.ts`, 'utf8');
  const codes = [...source.matchAll(/\| '(\w+)'/g)].map(([, code]) => code);
  expect(documentedRows.map(([code]) => code).toSorted()).toEqual(codes.toSorted());
});

it.each(documentedRows)('documents that %s has retryable: %s', async (code, retryable) => {
  const failure = FAILURES[code]?.() ?? Promise.reject(new StreamError(code, ''));
  await expect(failure).rejects.toMatchObject({ code, retryable });
});
