import * as fc from 'fast-check';
import {
  openConversation,
  textOf,
  type Agent,
  type Conversation,
  type ConversationOptions,
  type ConversationStorage,
  type Fetch,
} from 'turnstream';
import { scriptedAgent, splitWords, type Script } from 'turnstream/testing';
import { STORAGES, installFakeBrowser, useFakeBrowser } from './fake-browser';
import { getFuzzOptions } from './fuzz-options';
import { summarizeMessages } from './helpers';
import { createDirectResponse, createServerHistoryAgent } from './protocols';

const SETTLE_MS = 2000;
const ANY_REQUEST = /./;
const LOAD_REQUEST = /ListTasks|\/state|\/history/;
const STOP_REQUEST = /cancel|abort|stop/i;
const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);

const COMMANDS = [
  'ask',
  'askAndStop',
  'askAndLoseStop',
  'askTwiceAndStop',
  'askAndReload',
  'askAndDisconnect',
  'askAndRefresh',
  'direct',
  'fail',
  'refuse',
  'retry',
  'regenerateAndStop',
  'refresh',
  'reload',
  'reloadOffline',
  'askAfterFailedLoad',
  'reloadWithState',
  'askInBothTabs',
  'switchTab',
] as const;
type Command = (typeof COMMANDS)[number];

const plans = fc.array(
  fc.record({ name: fc.constantFrom(...COMMANDS), delayMs: fc.constantFrom(25, 45) }),
  { maxLength: 8, size: 'max' },
);

useFakeBrowser();

describe.each(Object.entries(STORAGES))('with a server history and %s', (_, createStorage) => {
  const options = getFuzzOptions(20);
  it.each(['a2a', 'langgraph', 'runtime', 'text'])(
    '%s shows the same messages after a reload',
    (protocol) =>
      fc.assert(
        fc.property(plans, (plan) =>
          runPlan(protocol, plan, createStorage).finally(() => jest.clearAllTimers()),
        ),
        options,
      ),
    30_000 + options.numRuns * 200,
  );
});

function getLines({ state }: Conversation): string[] {
  return state.messages.map((message) => textOf(message)).filter(Boolean);
}

/** The server may have continued a reply, or added one. */
function expectLinesInOrder(lines: readonly string[], expected: readonly string[]): void {
  let start = 0;
  const missingLines = expected.filter((prefix) => {
    const end =
      lines.findIndex((line, index) => index >= start && line.startsWith(prefix.trim())) + 1;
    start = end || start;
    return !end;
  });
  expect({ lines, missingLines }).toEqual({ lines, missingLines: [] });
}

/** The first reply to a message that starts with `fail` ends with an error. */
function createScript(): Script {
  const failedTexts = new Set<string>();
  return ({ text }) => {
    if (!text.startsWith('fail') || failedTexts.has(text)) {
      return splitWords(`re:${text} has a few more words.`);
    }
    failedTexts.add(text);
    return [`re:${text} `, { type: 'fail', message: 'Overloaded' }];
  };
}

/** An A2A server answers a message that starts with `direct` without a task. */
function createAgent(
  protocol: string,
  server: Fetch,
  isRefused: (request: string) => boolean,
): Agent {
  const fetch: Fetch = async (url, init) => {
    const request = `${url} ${typeof init.body === 'string' ? init.body : ''}`;
    if (isRefused(request)) return new Response('', { status: 403 });
    const [text] = /direct\d+/.exec(request) ?? [];
    if (protocol !== 'a2a' || !text) return server(url, init);
    return createDirectResponse(`re-${text}`, `re:${text}`);
  };
  return createServerHistoryAgent(protocol, fetch);
}

async function runPlan(
  protocol: string,
  plan: readonly { name: Command; delayMs: number }[],
  createStorage: () => ConversationStorage,
): Promise<void> {
  installFakeBrowser();
  let refusedPattern: RegExp | undefined;
  const server = scriptedAgent({ script: createScript(), delayMs: 10 });
  const agent = createAgent(protocol, server, (request) => !!refusedPattern?.test(request));
  const openTab = (options?: ConversationOptions) =>
    openConversation(agent, { storage: createStorage(), reconnect: false, ...options });

  let chat = openTab();
  void chat.send('first');
  await advanceTime(SETTLE_MS);
  const id = chat.state.id ?? undefined;
  let otherTab = openTab({ id });
  await advanceTime(SETTLE_MS);
  const reload = async (options?: ConversationOptions) => {
    chat.close();
    await advanceTime(10);
    chat = openTab({ id, ...options });
    await advanceTime(SETTLE_MS);
  };

  for (const [index, { name, delayMs }] of plan.entries()) {
    let expected = getLines(chat);
    const send = async (kind: string, interrupt?: () => unknown) => {
      void chat.send(`${kind}${index}`);
      await advanceTime(delayMs);
      expected = getLines(chat);
      await interrupt?.();
    };
    const runRefusing = async (pattern: RegExp, command: () => Promise<unknown>) => {
      refusedPattern = pattern;
      await command();
      refusedPattern = undefined;
    };
    const commands: Record<Command, () => unknown> = {
      ask: () => send('ask'),
      askAndStop: () => send('ask', () => void chat.stop()),
      // The server does not get the stop, and finishes the reply.
      async askAndLoseStop() {
        await send('ask');
        await runRefusing(STOP_REQUEST, () => {
          void chat.stop();
          return advanceTime(SETTLE_MS);
        });
      },
      askTwiceAndStop() {
        void chat.send(`direct${index}`);
        return send('ask', () => void chat.stop());
      },
      askAndReload: () => send('ask', reload),
      askAndDisconnect: () => send('ask', () => server.drop()),
      askAndRefresh: () => send('ask', () => chat.refresh()),
      direct: () => send('direct'),
      fail: () => send('fail'),
      refuse: () => runRefusing(ANY_REQUEST, () => send('ask')),
      retry: () => void chat.retry(),
      async regenerateAndStop() {
        if (!chat.state.capabilities.rewrite) return;
        void chat.regenerate();
        await advanceTime(delayMs);
        void chat.stop();
        expected = getLines(chat);
        // An open tab would stay on the previous branch.
        otherTab.close();
        await advanceTime(SETTLE_MS);
        otherTab = openTab({ id });
      },
      refresh: () => chat.refresh(),
      reload,
      async reloadOffline() {
        await runRefusing(ANY_REQUEST, reload);
        chat.refresh();
      },
      async askAfterFailedLoad() {
        const expectedHistory = expected;
        await runRefusing(LOAD_REQUEST, async () => {
          await reload();
          await send(delayMs > 25 ? 'direct' : 'ask', () => void chat.stop());
          await advanceTime(SETTLE_MS);
        });
        expected = [
          ...expectedHistory,
          ...expected.filter((line) => !expectedHistory.includes(line)),
        ];
        for (const tab of [chat, otherTab]) tab.refresh();
      },
      askInBothTabs() {
        // The other servers run one turn at a time.
        if (protocol !== 'a2a' && protocol !== 'text') return;
        void otherTab.send(`direct${index}`);
        void chat.send(`ask${index}`);
      },
      async reloadWithState() {
        const renderer = openTab({ id, storage: undefined, live: false });
        await advanceTime(SETTLE_MS);
        await reload({ state: renderer.state });
        renderer.close();
      },
      switchTab() {
        [chat, otherTab] = [otherTab, chat];
        expected = getLines(chat);
      },
    };
    await commands[name]();
    await advanceTime(SETTLE_MS);

    const lines = getLines(chat);
    // A retry may move or repeat its message.
    if (name !== 'retry') expectLinesInOrder(lines, expected);
    const firstWords = lines.map((line) => line.split(' ')[0]);
    if (!plan.some((step) => step.name === 'retry')) {
      expect(firstWords).toEqual([...new Set(firstWords)]);
    }
  }

  // A tab learns only from a load that the server has finished a reply.
  for (const tab of [chat, otherTab]) tab.refresh();
  await advanceTime(SETTLE_MS);
  const summarize = ({ state }: Conversation) => summarizeMessages(state.messages);
  const expected = summarize(chat);
  await reload();
  expect([summarize(chat), summarize(otherTab)]).toEqual([expected, expected]);
  const otherConversation = openTab();
  await advanceTime(SETTLE_MS);
  expect(getLines(otherConversation)).toEqual([]);
  for (const conversation of [chat, otherTab, otherConversation]) conversation.close();
  await advanceTime(SETTLE_MS);
}
