import {
  NEVER,
  ReplaySubject,
  bufferTime,
  concat,
  filter,
  ignoreElements,
  map,
  merge,
  of,
  startWith,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { isStreamError, textOf, type ConnectionOptions, type ConversationState } from 'turnstream';
import {
  assertEqual,
  assertTrue,
  waitForCondition,
  getStreamError,
  withFixture,
  type ConformanceCase,
  type ConformanceSubject,
  type Fixture,
} from './conformance-kit';
import { createProviderCases } from './conformance-providers';
import { createTransportCases } from './conformance-transport';
import { inReadsOf, type DisconnectKind } from './faults';
import type { Script } from './script';

const DELTAS = ['Grüß ', 'dich, ', '世界 ', '👋🏽\n', '"quoted"'];
const TEXT = DELTAS.join('');
const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;

const greetingScript: Script = () => DELTAS;
const unfinishedScript: Script = () => concat(of('Hel'), NEVER);
const encodeText = (text: string): Uint8Array => new TextEncoder().encode(text);
const summarizeMessages = ({ messages }: ConversationState): string[][] =>
  messages.map((message) => [message.role, textOf(message), message.status]);
const hasText = (text: string) => (state: ConversationState) =>
  state.messages.some((message) => textOf(message) === text);

const BYTE_TRANSFORMS: Readonly<Record<string, MonoTypeOperatorFunction<Uint8Array>>> = {
  'with unmodified bytes': (bytes$) => bytes$,
  'in one-byte chunks': inReadsOf(1),
  'through a buffering proxy': (bytes$) =>
    bytes$.pipe(
      bufferTime(20),
      filter((chunks) => chunks.length > 0),
      map((chunks) => Uint8Array.from(chunks.flatMap((bytes) => [...bytes]))),
    ),
  'with a BOM, blank lines and CRLF': (bytes$) =>
    bytes$.pipe(
      startWith(encodeText('\uFEFF\n\n')),
      map((bytes) =>
        Uint8Array.from(
          [...bytes].flatMap((byte) => (byte === LINE_FEED ? [CARRIAGE_RETURN, byte] : [byte])),
        ),
      ),
      inReadsOf(3),
    ),
};

/**
 * Returns the test cases that every protocol must pass, for any test runner. They need real timers.
 *
 * @example
 * for (const { name, run } of conformanceCases({ agent, server })) it(name, run);
 */
export function conformanceCases(subject: ConformanceSubject): ConformanceCase[] {
  const createCase = (
    name: string,
    script: Script,
    runTest: (fixture: Fixture) => Promise<void>,
    options: Partial<ConnectionOptions> = {},
  ): ConformanceCase => ({ name, run: () => withFixture(subject, script, options, runTest) });

  const createDisconnectCase = (kind: DisconnectKind): ConformanceCase => ({
    name: `returns the complete reply or reports an interruption after a ${kind} at any byte offset`,
    async run() {
      for (let afterBytes = 1; afterBytes < 2000; afterBytes += kind === 'stall' ? 397 : 59) {
        const options = kind === 'stall' ? { idleTimeoutMs: 150 } : {};
        await withFixture(subject, greetingScript, options, (fixture) =>
          assertCompleteOrInterrupted(fixture, kind, afterBytes),
        );
      }
    },
  });

  return [
    ...Object.entries(BYTE_TRANSFORMS).map(([name, transform]) =>
      createCase(`returns the reply ${name}`, greetingScript, async ({ chat, server }) => {
        server.reshape(transform);
        assertEqual('The reply', (await chat.send('Hi')).text, TEXT);
        assertEqual('The messages', summarizeMessages(chat.state), [
          ['user', 'Hi', 'complete'],
          ['assistant', TEXT, 'complete'],
        ]);
        assertEqual('busy and error', [chat.state.busy, chat.state.error], [false, null]);
      }),
    ),
    createDisconnectCase('close'),
    createDisconnectCase('reset'),
    createDisconnectCase('stall'),
    ...createTransportCases(subject),

    createCase(
      'adds the user message to the state before the server responds',
      () => NEVER,
      async ({ chat }) => {
        void chat.send('Hi');
        assertEqual('The messages', summarizeMessages(chat.state), [['user', 'Hi', 'sending']]);
        assertTrue('the conversation is busy', chat.state.busy);
        await Promise.resolve();
      },
    ),

    createCase(
      'processes two sends in order, and preserves the identity of earlier messages',
      ({ text }) => [`To ${text}`],
      async ({ chat }) => {
        const [firstTurn, secondTurn] = [chat.send('A'), chat.send('B')];
        const [firstReply] = (await firstTurn).messages;
        assertEqual('The second reply', (await secondTurn).text, 'To B');
        assertEqual(
          'The messages',
          chat.state.messages.map((message) => textOf(message)),
          ['A', 'To A', 'B', 'To B'],
        );
        assertTrue('the first reply is the same object', chat.state.messages[1] === firstReply);
        assertEqual(
          'The messages after a JSON round trip',
          JSON.parse(JSON.stringify(chat.state.messages)),
          chat.state.messages,
        );
      },
    ),

    {
      name: 'updates the state with each text delta',
      run() {
        const steps$ = new ReplaySubject<string>();
        return withFixture(
          subject,
          () => steps$,
          {},
          async ({ chat, waitForState }) => {
            const turn = chat.send('Hi');
            steps$.next('a');
            const stateBefore = await waitForState(hasText('a'));
            steps$.next('b');
            const stateAfter = await waitForState(hasText('ab'));
            assertEqual('The earlier state', summarizeMessages(stateBefore)[1], [
              'assistant',
              'a',
              'streaming',
            ]);
            assertTrue(
              'the user message is the same object',
              stateAfter.messages[0] === stateBefore.messages[0],
            );
            steps$.complete();
            assertEqual('The reply', (await turn).text, 'ab');
          },
        );
      },
    },

    createCase(
      "keeps the text when the agent fails, and reports the agent's error message",
      () => ['Hel', { type: 'fail', message: 'Model overloaded' }],
      async ({ chat, runCount }) => {
        const error = await getStreamError(chat.send('Hi'));
        assertEqual('The error', [error.code, error.partial?.text], ['agent_error', 'Hel']);
        assertTrue(
          'error.message contains "Model overloaded"',
          error.message.includes('Model overloaded'),
        );
        assertEqual('The reply', summarizeMessages(chat.state)[1], ['assistant', 'Hel', 'failed']);
        assertEqual('The run count', runCount(), 1);
      },
    ),

    createCase(
      'keeps the text after stop(), and sets no error in the state',
      unfinishedScript,
      async ({ chat, waitForState }) => {
        const turn = chat.send('Hi');
        await waitForState(hasText('Hel'));
        await chat.stop();
        assertEqual('The error', (await getStreamError(turn)).code, 'aborted');
        assertEqual('The reply', summarizeMessages(chat.state)[1], ['assistant', 'Hel', 'stopped']);
        assertEqual('busy and error', [chat.state.busy, chat.state.error], [false, null]);
      },
    ),

    createCase(
      'closes its connections on close()',
      unfinishedScript,
      async ({ chat, server, waitForState }) => {
        void chat.send('Hi');
        await waitForState(hasText('Hel'));
        chat.close();
        await waitForCondition('every stream is closed', () => server.openStreams === 0);
      },
    ),

    createCase(
      'retries after a 429, and the agent runs once',
      greetingScript,
      async ({ chat, server, runCount }) => {
        server.refuse(429, { method: 'POST', headers: { 'retry-after': '0' } });
        assertEqual('The reply', (await chat.send('Hi')).text, TEXT);
        assertEqual('The run count', runCount(), 1);
      },
    ),

    createCase(
      'reports a 403 refusal with the token redacted, and retries without duplicating the message',
      greetingScript,
      async ({ chat, server }) => {
        server.refuse(403, { method: 'POST', body: 'Access denied for secret-token' });
        const error = await getStreamError(chat.send('Hi'));
        assertEqual('The error', [error.code, error.status], ['forbidden', 403]);
        assertTrue(
          'error.message and error.body omit the token',
          !`${error.message}${error.body ?? ''}`.includes('secret-token'),
        );
        assertEqual('The messages', summarizeMessages(chat.state), [['user', 'Hi', 'failed']]);
        assertEqual('The retried reply', (await chat.retry())?.text, TEXT);
        assertEqual('The messages', summarizeMessages(chat.state), [
          ['user', 'Hi', 'complete'],
          ['assistant', TEXT, 'complete'],
        ]);
      },
      { token: 'secret-token' },
    ),

    createCase(
      'reports a sign-in page as an HTML response',
      greetingScript,
      async ({ chat, server }) => {
        server.refuse(200, {
          times: 9,
          headers: { 'content-type': 'text/html' },
          body: '<h1>Sign in</h1>',
        });
        const error = await getStreamError(chat.send('Hi'));
        assertEqual('The error', error.code, 'protocol_error');
        assertTrue('error.message contains "HTML"', error.message.includes('HTML'));
      },
    ),

    ...(subject.usesJson === false
      ? []
      : [
          createCase('fails on malformed JSON', greetingScript, async ({ chat, server }) => {
            server.reshape(startWith(encodeText('event: data\ndata: {"type":\n\n')));
            assertEqual(
              'The error',
              (await getStreamError(chat.send('Hi'))).code,
              'protocol_error',
            );
          }),
        ]),

    createCase(
      'rejects an endless line that exceeds maxEventSize',
      greetingScript,
      async ({ chat, server }) => {
        const line$ = of(encodeText(`data: ${'x'.repeat(5000)}`)).pipe(inReadsOf(100));
        server.reshape((bytes$) => merge(bytes$.pipe(ignoreElements()), line$, NEVER));
        assertEqual('The error', (await getStreamError(chat.send('Hi'))).code, 'too_large');
      },
      { maxEventSize: 4000 },
    ),

    ...createProviderCases(subject),
  ];
}

async function assertCompleteOrInterrupted(
  { chat, server, runCount }: Fixture,
  kind: DisconnectKind,
  afterBytes: number,
): Promise<void> {
  server.cut(kind, afterBytes);
  const result = await chat.send('Hi').catch((error: unknown) => error);
  const [, text = '', status] = summarizeMessages(chat.state)[1] ?? [];
  const context = `After ${afterBytes} bytes`;
  assertTrue(`${context}, the agent ran at most once`, runCount() <= 1);
  if (!isStreamError(result)) {
    return assertEqual(`${context}, the reply`, [text, status], [TEXT, 'complete']);
  }
  assertTrue(
    `${context}, the error code "${result.code}" indicates a disconnect`,
    ['stream_interrupted', 'stalled', 'network_error'].includes(result.code),
  );
  assertTrue(`${context}, "${text}" is a prefix of the reply`, TEXT.startsWith(text));
  assertEqual(
    `${context}, the partial reply`,
    [result.partial?.text, status ?? 'interrupted'],
    [text, 'interrupted'],
  );
}
