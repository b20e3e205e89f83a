/* Measures replies of 1,000 and 10,000 parts, on each protocol that supports the part type. */
import { first, firstValueFrom } from 'rxjs';
import { openConversation, type Agent, type ConnectionOptions } from 'turnstream';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { runtime } from 'turnstream/runtime';
import { createBaseline } from './baseline.ts';
import { measureMedians } from './measure.ts';
import { formatMs, printHeader, printRow, formatRatio } from './table.ts';
import { ENDPOINT, createFixture, type Protocol, type Fixture } from './fixture.ts';

const PART_COUNT = 1000;

const AGENT_FACTORIES = { ndjson, durable, runtime, 'ag-ui': agUi, 'ai-sdk': aiSdk };

/** By protocol and part type, a function that creates the events of one part. */
const EVENT_FACTORIES: Record<
  keyof typeof AGENT_FACTORIES,
  Record<string, (id: string) => object[]>
> = {
  ndjson: { 'tool calls': () => [{ type: 'tool', names: ['look'] }] },
  durable: {
    'tool calls': (toolCallId) => [
      { type: 'tool-input', toolCallId, toolName: 'look', input: {} },
      { type: 'tool-output', toolCallId, output: 1 },
    ],
  },
  runtime: {
    'tool calls': (toolCallRef) => [
      { type: 'tool:start', toolCallRef, name: 'look' },
      { type: 'tool:result', toolCallRef, output: 1 },
    ],
    artifacts: (artifactRef) => [{ type: 'artifact:created', artifact: { artifactRef } }],
  },
  'ag-ui': {
    'tool calls': (toolCallId) => [
      { type: 'TOOL_CALL_START', toolCallId, toolCallName: 'look' },
      { type: 'TOOL_CALL_ARGS', toolCallId, delta: '{}' },
      { type: 'TOOL_CALL_END', toolCallId },
      { type: 'TOOL_CALL_RESULT', toolCallId, content: 'Found.' },
    ],
    activities: (messageId) => [
      { type: 'ACTIVITY_SNAPSHOT', messageId, activityType: 'plan', content: {} },
    ],
    'state appends': (id) => [
      { type: 'STATE_DELTA', delta: [{ op: 'add', path: '/rows/-', value: id }] },
      { type: 'ACTIVITY_SNAPSHOT', messageId: id, activityType: 'plan', content: {} },
    ],
  },
  'ai-sdk': {
    'tool calls': (toolCallId) => [
      { type: 'tool-input-available', toolCallId, toolName: 'look', input: {} },
      { type: 'tool-output-available', toolCallId, output: 1 },
    ],
    'data parts': (id) => [{ type: 'data-row', id, data: {} }],
    steps: (id) => [
      { type: 'start-step' },
      { type: 'data-row', id, data: {} },
      { type: 'finish-step' },
    ],
  },
};

/** By part type, the events that precede the parts. */
const FIRST_EVENTS: Record<string, object[]> = {
  'state appends': [{ type: 'STATE_SNAPSHOT', snapshot: { rows: [] } }],
};

/** Returns the text of the part at index `partCount`. It is empty if an earlier part was lost. */
async function readFinalText(agent: Agent, partCount: number): Promise<string> {
  const chat = openConversation(agent, { id: 'c' });
  const finalState$ = chat.state$.pipe(
    first(({ busy, messages }) => !busy && messages.at(-1)?.role === 'assistant'),
  );
  if (!agent.definition.follow) void chat.send('Hi');
  const finalPart = (await firstValueFrom(finalState$)).messages.at(-1)?.parts[partCount];
  chat.close();
  return finalPart?.type === 'text' ? finalPart.text : '';
}

printHeader(
  'Scaling with the part count of a reply',
  'Protocol',
  'Part type',
  'Baseline for 1,000, ms',
  'turnstream for 1,000, ms',
  'turnstream for 10,000, ms',
  'Ratio',
);
for (const [protocolName, factories] of Object.entries(EVENT_FACTORIES)) {
  const { protocol } = (await import(`./protocols/${protocolName}.ts`)) as { protocol: Protocol };
  const createAgent: (options: ConnectionOptions) => Agent =
    AGENT_FACTORIES[protocolName as keyof typeof AGENT_FACTORIES];
  for (const [partType, createEvents] of Object.entries(factories)) {
    const createPartsFixture = (partCount: number): Fixture => {
      const eventsByPart = Array.from({ length: partCount }, (_, index) =>
        createEvents(`part_01MBBDR6BPB${index}`),
      );
      return createFixture(
        protocol,
        {
          leadingEvents: [...(FIRST_EVENTS[partType] ?? []), ...eventsByPart.flat()],
          deltas: ['Done.'],
        },
        16_384,
      );
    };
    const [smallFixture, largeFixture] = [
      createPartsFixture(PART_COUNT),
      createPartsFixture(PART_COUNT * 10),
    ];
    const mediansMs = await measureMedians(
      {
        baseline: async () => (await createBaseline(protocol)(smallFixture)).slice(-'Done.'.length),
        small: () =>
          readFinalText(createAgent({ endpoint: ENDPOINT, fetch: smallFixture.fetch }), PART_COUNT),
        large: () =>
          readFinalText(
            createAgent({ endpoint: ENDPOINT, fetch: largeFixture.fetch }),
            PART_COUNT * 10,
          ),
      },
      'Done.',
    );
    const { baseline = NaN, small = NaN, large = NaN } = mediansMs;
    printRow(
      protocolName,
      partType,
      formatMs(baseline),
      formatMs(small),
      formatMs(large),
      formatRatio(large / small),
    );
  }
}
