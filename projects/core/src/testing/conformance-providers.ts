import { NEVER, concat, concatMap, from, map, of } from 'rxjs';
import { textOf, type FinishReason } from 'turnstream';
import {
  assertEqual,
  assertTrue,
  getStreamError,
  waitForCondition,
  withFixture,
  type ConformanceCase,
  type ConformanceSubject,
} from './conformance-kit';
import type { Script, Step } from './script';

interface PostedMessage {
  readonly role: string;
  readonly content?: unknown;
  readonly parts?: readonly { readonly type: string; readonly text?: string }[];
  readonly toolCalls?: unknown;
}

const FINISH_REASONS: Readonly<Record<string, FinishReason>> = {
  STOP: 'stop',
  end_turn: 'stop',
  length: 'length',
  content_filter: 'content-filter',
  unspecified: 'other',
};
const ERROR_LINES = [
  'error: {"message":"Context is full"}',
  'Error: Context is full',
  '{"detail":"Context is full"}',
  '{"type":"error","message":"Context is full"}',
  '{"error":{"message":"Provider error","metadata":{"raw":"Context is full"}}}',
];
const ERROR_FRAMES = [
  'data: {"error":{"message":"Context is full"}}',
  'data: {"type":"error","error":{"message":"Context is full"}}',
  'data: {"type":"overloaded_error","message":"Context is full"}',
  'event: error\ndata: Context is full',
  'event: error\ndata: {"detail":"Context is full"}',
];
const TURN_STEPS: readonly (Step | string)[] = [
  { type: 'reasoning', delta: 'Hm' },
  '\n',
  { type: 'tool', name: 'look', output: 1 },
  { type: 'reasoning', delta: 'So' },
  'Hel',
];

const encodeText = (text: string): Uint8Array => new TextEncoder().encode(text);
const decodeText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

/** Returns the cases for what model providers and gateways send and accept. */
export function createProviderCases(subject: ConformanceSubject): ConformanceCase[] {
  return [
    ...(subject.reportsFinishReason ? createFinishReasonCases(subject) : []),
    ...(subject.usesSse ? [...ERROR_LINES, ...ERROR_FRAMES] : []).map((line) =>
      createErrorLineCase(subject, line),
    ),
    ...(subject.postsHistory ? [createHistoryCase(subject)] : []),
  ];
}

function createFinishReasonCases(subject: ConformanceSubject): ConformanceCase[] {
  return [...Object.keys(FINISH_REASONS), 'interrupted', 'network_error'].map((reason) => ({
    name: `keeps the text, and reports the finish reason "${reason}"`,
    run: () =>
      withFixture(
        subject,
        () => ['Hel'],
        {},
        async ({ chat, server }) => {
          server.reshape(
            map((bytes) => encodeText(decodeText(bytes).replace('"stop"', `"${reason}"`))),
          );
          let summaryReason: FinishReason | undefined;
          chat.turns$.subscribe(({ finishReason }) => (summaryReason = finishReason));
          const turn = chat.send('Hi');
          const expectedReason = FINISH_REASONS[reason];
          const error = expectedReason ? undefined : await getStreamError(turn);
          if (error) assertEqual('The error', [error.code, error.retryable], ['agent_error', true]);
          const reply = error ? error.partial : await turn;
          assertEqual('The reply', reply?.text, 'Hel');
          assertEqual(
            'finishReason of the reply, the message and turns$',
            [reply?.finishReason, chat.state.messages[1]?.finishReason, summaryReason],
            [expectedReason, expectedReason, expectedReason],
          );
        },
      ),
  }));
}

function createErrorLineCase(subject: ConformanceSubject, line: string): ConformanceCase {
  return {
    name: `keeps the text, and reports the server's message in ${JSON.stringify(line)}`,
    async run() {
      // The frames of a followed log are its entries, whose outcome the log itself records.
      if (ERROR_FRAMES.includes(line) && subject.agent({}).definition.follow) return;
      await withFixture(
        subject,
        () => concat(of('Hel'), NEVER),
        {},
        async ({ chat, server }) => {
          server.reshape(
            concatMap((bytes) =>
              decodeText(bytes).includes('"Hel"') ? [bytes, encodeText(`${line}\n\n`)] : [bytes],
            ),
          );
          const error = await getStreamError(chat.send('Hi'));
          assertEqual('The error', [error.code, error.partial?.text], ['agent_error', 'Hel']);
          assertTrue(
            'error.message contains "Context is full"',
            error.message.includes('Context is full'),
          );
        },
      );
    },
  };
}

function createHistoryCase(subject: ConformanceSubject): ConformanceCase {
  return {
    name: 'posts a history that strict providers accept, after a stop or a disconnect at any step',
    async run() {
      for (let stepCount = 0; stepCount <= TURN_STEPS.length; stepCount++) {
        const steps$ = concat(from(TURN_STEPS.slice(0, stepCount)), NEVER);
        const script: Script = ({ text }) => (text === 'A' ? steps$ : ['OK']);
        for (const ending of ['stop', 'disconnect']) {
          await withFixture(subject, script, {}, async ({ chat, server, runCount }) => {
            const error = getStreamError(chat.send('A'));
            await waitForCondition(
              'the agent has run',
              () => runCount() > 0 && server.openStreams > 0,
            );
            // No event shows that a step was skipped, so allow time for all of them to arrive.
            await new Promise((resolve) => setTimeout(resolve, 20));
            if (ending === 'stop') await chat.stop();
            else server.drop('close');
            await error;
            assertEqual('The next reply', textOf((await chat.send('B')).messages), 'OK');
            const body = server.requests.findLast(({ method }) => method === 'POST')?.body ?? '';
            const { messages } = JSON.parse(body) as { messages: PostedMessage[] };
            const roles = messages.map(getEffectiveRole).join();
            assertTrue(
              `after a ${ending} at step ${stepCount}, the roles "${roles}" are valid`,
              !/empty|(user|tool|reasoning),user/.test(roles),
            );
          });
        }
      }
    },
  };
}

/** The role that a provider sees last for `message`, or `empty`. */
function getEffectiveRole({ role, content, parts, toolCalls }: PostedMessage): string {
  const lastPart = parts?.findLast(({ type }) => type !== 'step-start');
  if (lastPart && lastPart.type !== 'text') {
    return lastPart.type === 'reasoning' ? 'reasoning' : 'tool';
  }
  const text = lastPart?.text ?? content ?? '';
  return toolCalls || typeof text !== 'string' || text.trim() ? role : 'empty';
}
