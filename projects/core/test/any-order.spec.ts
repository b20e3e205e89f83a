import * as fc from 'fast-check';
import {
  defineTool,
  openConversation,
  persist,
  textOf,
  getToolCalls,
  toolbox,
  type Turn,
} from 'turnstream';
import { scriptedAgent, splitWords, type Script } from 'turnstream/testing';
import { createMemoryStore } from './helpers';
import { AGENTS } from './protocols';
import { getFuzzOptions } from './fuzz-options';

const STEP_MS = 10;
const { seed: SEED, numRuns: RUN_COUNT } = getFuzzOptions(120, 27);
const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);

const sendCommand = fc.constantFrom('ask', 'pay', 'note');
const answerCommand = fc.constantFrom('approve', 'approve', 'approve', 'decline');
const disruptionCommand = fc.constantFrom(
  'disconnect',
  'disconnect',
  'stop',
  'reload',
  'refuse',
  'unreachable',
  'loseResponse',
);
const otherCommand = fc.constantFrom('retry', 'refresh', 'reset', 'regenerate');
const withPause = (command: fc.Arbitrary<string>) =>
  fc.tuple(command, fc.constantFrom(null, 0, 15, 35, 35, 500));
/**
 * Purely random commands rarely get far into a turn, so they are mixed with realistic sequences.
 */
const scenario = fc.oneof(
  fc.tuple(withPause(fc.oneof(sendCommand, answerCommand, disruptionCommand, otherCommand))),
  fc.tuple(
    withPause(sendCommand),
    withPause(answerCommand),
    withPause(disruptionCommand),
    withPause(fc.constant('retry')),
  ),
  fc.tuple(
    withPause(sendCommand),
    withPause(disruptionCommand),
    withPause(answerCommand),
    withPause(fc.constant('retry')),
  ),
);
const plans = fc.array(scenario, { maxLength: 6 }).map((scenarios) => scenarios.flat());

const getExpectedReply = (question: string) => `The answer to ${question} ends here.`;
const script: Script = ({ text, results, tools }) => {
  if (!results.length && text.startsWith('pay')) {
    return [{ type: 'approval', name: 'pay', title: 'Pay?', output: 'paid' }];
  }
  const shouldCallNote = !results.length && text.startsWith('note') && tools.length;
  return shouldCallNote
    ? [{ type: 'call', name: 'note', input: { text } }]
    : splitWords(getExpectedReply(text));
};

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it.each(Object.keys(AGENTS))(
  '%s keeps a consistent state under commands, reloads and faults in any order',
  (protocol) =>
    fc.assert(
      fc.property(plans, (plan) => runPlan(protocol, plan).finally(() => jest.clearAllTimers())),
      { seed: SEED, numRuns: RUN_COUNT },
    ),
  30_000 + RUN_COUNT * 100,
);

async function runPlan(protocol: string, plan: readonly (readonly [string, number | null])[]) {
  const server = scriptedAgent({ script, delayMs: STEP_MS });
  const agent = AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch: server });
  const storage = persist(createMemoryStore());
  const notedTexts: string[] = [];
  const note = defineTool<{ text: string }>({
    name: 'note',
    description: 'Takes a note.',
    execute: ({ text }) => void notedTexts.push(text),
  });
  const openChat = (id?: string) =>
    openConversation(agent, { id, storage, tools: toolbox([note]), reconnect: { jitter: 0 } });
  let chat = openChat();

  let pendingTurnCount = 0;
  const wrongReplies: string[] = [];
  const trackTurn = (turn: Turn | undefined, question?: string) => {
    if (!turn) return;
    pendingTurnCount++;
    const checkReply = ({ text }: { text: string }) => {
      if (question?.startsWith('ask') && !text.includes(getExpectedReply(question))) {
        wrongReplies.push(text);
      }
    };
    void turn.then(checkReply, () => undefined).finally(() => pendingTurnCount--);
  };
  const answerRequests = (approved: boolean) => {
    for (const { id } of chat.state.requests) void chat.respond(id, { approved });
  };
  const commands: Record<string, () => unknown> = {
    stop: () => chat.stop(),
    retry: () => trackTurn(chat.retry()),
    regenerate: () => trackTurn(chat.regenerate()),
    approve: () => answerRequests(true),
    decline: () => answerRequests(false),
    refresh: () => chat.refresh(),
    reset: () => chat.reset(),
    reload() {
      chat.close();
      chat = openChat(chat.state.id ?? undefined);
    },
    disconnect: () => server.drop(),
    refuse: () => server.refuse(503),
    unreachable: () => server.unreachable(),
    loseResponse: () => server.loseResponse(),
  };

  for (const [index, [name, pauseMs]] of plan.entries()) {
    const question = `${name}#${index}#`;
    if (commands[name]) commands[name]();
    else trackTurn(chat.send(question), question);
    if (pauseMs !== null) await advanceTime(pauseMs);
  }
  do {
    answerRequests(true);
    await advanceTime(20_000);
  } while (chat.state.requests.length);

  const { messages, busy } = chat.state;
  expect({ pendingTurnCount, busy, wrongReplies }).toEqual({
    pendingTurnCount: 0,
    busy: false,
    wrongReplies: [],
  });
  const statuses = [...messages, ...getToolCalls(messages)].map(({ status }) => status);
  expect(
    statuses.filter((status) => /queued|sending|streaming|running|await/.test(status)),
  ).toEqual([]);
  if (!plan.some(([name]) => name === 'regenerate')) {
    expect(notedTexts).toEqual([...new Set(notedTexts)]);
  }
  if (agent.definition.history === 'client') {
    const transcript = messages.map((message) => textOf(message)).join(' ');
    // Each question and the beginning of its answer appear once.
    expect(transcript).not.toMatch(/(?<!to )(\b\w+#\d+#).*(?<!to )\1|to (\w+#\d+#).*to \2/s);
  }
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    const remainder = textOf(message).replace(/The answer to \S+ ends here\.\s*/g, '');
    // Any remainder is a prefix of an answer, in a message whose status is not `complete`.
    expect(remainder).toMatch(
      message.status === 'complete' ? /^$/ : /^(The (answer (to (\S+ (ends )?)?)?)?)?$/,
    );
  }
  chat.close();
  await advanceTime(20_000);
  expect(server.openStreams).toBe(0);
}
