import * as fc from 'fast-check';
import {
  defineTool,
  getToolCalls,
  openConversation,
  persist,
  textOf,
  toolbox,
  type Conversation,
  type ConversationStorage,
  type Message,
  type Turn,
} from 'turnstream';
import { scriptedAgent, splitWords, type Script } from 'turnstream/testing';
import { STORAGES, installFakeBrowser } from './fake-browser';
import { createMemoryStore, summarizeMessages } from './helpers';
import { AGENTS } from './protocols';
import { getFuzzOptions } from './fuzz-options';

const { seed: SEED, numRuns: RUN_COUNT } = getFuzzOptions(60, 16);
const SETTLE_MS = 20_000;
const LOAD_MS = 10;
const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);

const COMMAND_WEIGHTS = {
  ask: 4,
  pay: 2,
  note: 2,
  approve: 4,
  decline: 1,
  stop: 2,
  retry: 3,
  retryOne: 2,
  edit: 3,
  regenerate: 3,
  selectBranch: 3,
  remove: 2,
  disconnect: 2,
  refuse: 2,
  unreachable: 1,
  reload: 2,
  sendInOtherTab: 1,
  switchTab: 8,
};
type CommandName = keyof typeof COMMAND_WEIGHTS;
interface Step {
  readonly name: CommandName;
  /** Selects the message or the branch that the command applies to. */
  readonly choice: number;
  readonly pauseMs: number;
}

const plans = fc.array(
  fc.record({
    name: fc.oneof(
      ...Object.entries(COMMAND_WEIGHTS).map(([name, weight]) => ({
        weight,
        arbitrary: fc.constant(name as CommandName),
      })),
    ),
    choice: fc.nat(11),
    pauseMs: fc.constantFrom(0, 0, 25, 45, 500, 500),
  }),
  { maxLength: 24, size: 'max' },
);

const getExpectedReply = (question: string) => `The answer to ${question} ends here.`;
const getUserTexts = (messages: readonly Message[]) =>
  messages.filter(({ role }) => role === 'user').map((message) => textOf(message));
const getStepIndex = (question: string) => Number(question.split('#')[1]);

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe.each([['a key-value store', undefined] as const, ...Object.entries(STORAGES)])(
  'with two tabs on %s',
  (_, createLiveStorage) => {
    const runCount = createLiveStorage ? RUN_COUNT / 3 : RUN_COUNT;
    it.each(Object.keys(AGENTS))(
      '%s holds the invariants under edits, branch switches, faults and reloads',
      (protocol) =>
        fc.assert(
          fc.property(plans, (plan) =>
            runPlan(protocol, plan, createLiveStorage).finally(() => jest.clearAllTimers()),
          ),
          { seed: SEED, numRuns: Math.ceil(runCount) },
        ),
      30_000 + RUN_COUNT * 200,
    );
  },
);

/** Every path of the tree, found through `selectBranch`. The selection is restored afterwards. */
function getAllPaths(chat: Conversation, start = 0): (readonly Message[])[] {
  const { messages } = chat.state;
  const index = messages.findIndex(({ branch }, position) => branch && position >= start);
  const branch = messages[index]?.branch;
  if (!branch) return [messages];
  const select = (branchIndex: number) =>
    chat.selectBranch(chat.state.messages[index]!.id, branchIndex);
  const paths = Array.from({ length: branch.count }, (_, branchIndex) => {
    select(branchIndex);
    return getAllPaths(chat, index + 1);
  });
  select(branch.index);
  expect(chat.state.messages).toEqual(messages);
  return paths.flat();
}

/** @param createLiveStorage - Without it, the other tab does not hear of changes, and only sends. */
async function runPlan(
  protocol: string,
  plan: readonly Step[],
  createLiveStorage?: () => ConversationStorage,
) {
  installFakeBrowser();
  const approvalCounts = new Map<string, number>();
  const unapprovedRuns: string[] = [];
  const consumeApproval = (question: string) => {
    const count = approvalCounts.get(question) ?? 0;
    if (!count) unapprovedRuns.push(question);
    approvalCounts.set(question, count - 1);
  };
  const script: Script = ({ text, results, tools }) => {
    if (text.startsWith('pay') && !results.length) {
      return [{ type: 'approval', name: 'pay', title: 'Pay?', input: { text }, output: 'paid' }];
    }
    if (text.startsWith('note') && !results.length && tools.length) {
      return [{ type: 'call', name: 'note', input: { text } }];
    }
    // An AI SDK request that continues after the tool's output still shows its approval.
    const hasOutput = () =>
      protocol === 'ai-sdk' &&
      !server.requests
        .findLast(({ body }) => body.includes(text))!
        .body.includes('approval-responded');
    if (results.some((result) => result.type === 'approval' && result.approved) && !hasOutput()) {
      consumeApproval(text);
    }

    return splitWords(getExpectedReply(text));
  };
  const note = defineTool<{ text: string }>({
    name: 'note',
    description: 'Takes a note.',
    execute: ({ text }) => consumeApproval(text),
  });
  const server = scriptedAgent({ script, delayMs: 10 });
  const agent = AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch: server });
  const isClientHistory = agent.definition.history === 'client';
  const store = createMemoryStore();
  const openChat = (id?: string | null) =>
    openConversation(agent, {
      id: id ?? undefined,
      storage: createLiveStorage?.() ?? persist(store),
      tools: toolbox([note]),
      reconnect: { jitter: 0 },
    });

  let chat = openChat();
  void chat.send('ask#-1#');
  await advanceTime(500);
  const { id } = chat.state;
  let otherTab = openChat(id);
  await advanceTime(LOAD_MS);

  const typedTexts = new Set(['ask#-1#']);
  const removedIds: string[] = [];
  const completedReplies: string[] = [];
  let pendingTurnCount = 0;
  const trackTurn = (turn: Turn | undefined) => {
    if (!turn) return;
    pendingTurnCount++;
    void turn
      .then(
        ({ text }) => completedReplies.push(text),
        () => undefined,
      )
      .finally(() => pendingTurnCount--);
  };
  const answerRequests = (approved: boolean) => {
    for (const request of chat.state.requests) {
      if (request.answering || request.kind !== 'approval') continue;
      const { text } = request.input as { text: string };
      const addApproval = (count: number) =>
        approved && approvalCounts.set(text, (approvalCounts.get(text) ?? 0) + count);
      addApproval(1);
      const tab = chat;
      void tab.respond(request.id, { approved }).then((isAccepted) => {
        // A tab that has closed does not learn whether another tab took its answer.
        if (!isAccepted && isClientHistory && tab.state.connection !== 'closed') addApproval(-1);
      });
    }
  };
  /** As of the last moment when no change of the other tab was on its way. */
  let settledMessages = chat.state.messages;
  const settle = async () => {
    do {
      answerRequests(true);
      await advanceTime(SETTLE_MS);
    } while (chat.state.requests.length);
    settledMessages = chat.state.messages;
  };
  const reload = async () => {
    const { messages, busy } = chat.state;
    const isSettled = !busy && (!createLiveStorage || messages === settledMessages);
    chat.close();
    chat = openChat(id);
    await advanceTime(createLiveStorage ? LOAD_MS : 0);
    return isSettled ? messages : undefined;
  };

  let hasOtherTabSent = false;
  for (const [index, { name, choice, pauseMs }] of plan.entries()) {
    const { messages, busy } = chat.state;
    const pick = (predicate: (message: Message) => unknown) => {
      const candidates = messages.filter(predicate);
      return candidates[choice % candidates.length];
    };
    const type = (kind: string) => (typedTexts.add(`${kind}#${index}#`), `${kind}#${index}#`);
    const canRewrite = isClientHistory && !busy;
    const userMessage = pick(({ role }) => role === 'user');
    const branched = pick(({ branch }) => branch);
    const unsent = pick(({ undelivered, status }) => undelivered && /failed|stopped/.test(status));
    const commands: Record<CommandName, () => unknown> = {
      ask: () => trackTurn(chat.send(type('ask'))),
      pay: () => trackTurn(chat.send(type('pay'))),
      note: () => trackTurn(chat.send(type('note'))),
      approve: () => answerRequests(true),
      decline: () => answerRequests(false),
      stop: () => void chat.stop(),
      retry: () => trackTurn(chat.retry()),
      retryOne: () => userMessage && trackTurn(chat.retry(userMessage.id)),
      edit: () => canRewrite && userMessage && trackTurn(chat.edit(userMessage.id, type('ask'))),
      regenerate: () => canRewrite && userMessage && trackTurn(chat.regenerate(userMessage.id)),
      selectBranch: () =>
        canRewrite && branched && chat.selectBranch(branched.id, choice % branched.branch!.count),
      remove() {
        if (!unsent || busy) return;
        chat.removeMessage(unsent.id);
        typedTexts.delete(textOf(unsent));
        removedIds.push(unsent.id);
      },
      disconnect: () => server.drop(),
      refuse: () => server.refuse(503, { method: 'POST' }),
      unreachable: () => server.unreachable({ method: 'POST' }),
      async reload() {
        const before = await reload();
        if (before && isClientHistory && !hasOtherTabSent) {
          expect(chat.state.messages).toEqual(before);
        }
      },
      switchTab() {
        if (!createLiveStorage || (protocol === 'runtime' && busy)) return;
        [chat, otherTab] = [otherTab, chat];
        hasOtherTabSent = true;
      },
      sendInOtherTab() {
        // A runtime server ends its running turn for a newer one.
        if (protocol === 'runtime' && busy) return;
        hasOtherTabSent = true;
        trackTurn(otherTab.send(type('ask')));
      },
    };
    await commands[name]();
    await advanceTime(pauseMs);
  }
  await settle();

  // Every await ends.
  expect({ pendingTurnCount, busy: chat.state.busy }).toEqual({ pendingTurnCount: 0, busy: false });
  // Live tabs show the same thread.
  if (createLiveStorage) {
    const summarize = isClientHistory ? (messages: readonly Message[]) => messages : getUserTexts;
    expect(summarize(otherTab.state.messages)).toEqual(summarize(chat.state.messages));
    expect(otherTab.state.busy).toBe(false);
  }
  const beforeReload = (await reload())!;
  await settle();
  // The state after a reload equals the state before it.
  if (!hasOtherTabSent || createLiveStorage) {
    if (isClientHistory) expect(chat.state.messages).toEqual(beforeReload);
    else expect(getUserTexts(chat.state.messages)).toEqual(getUserTexts(beforeReload));
  }

  const paths = getAllPaths(chat);
  const allMessages = [...new Map(paths.flat().map((message) => [message.id, message])).values()];
  const userTexts = getUserTexts(allMessages);
  // No text is lost, doubled or reordered. A retry on a server history sends a new message.
  expect([...typedTexts].filter((text) => !userTexts.includes(text))).toEqual([]);
  if (isClientHistory) {
    expect(userTexts).toHaveLength(typedTexts.size);
    const replyTexts = allMessages.map((message) => textOf(message));
    expect(completedReplies.filter((text) => text && !replyTexts.includes(text))).toEqual([]);
    for (const path of hasOtherTabSent ? [] : paths) {
      const indexes = getUserTexts(path).map(getStepIndex);
      expect(indexes).toEqual(indexes.toSorted((a, b) => a - b));
    }
  }
  // What was removed stays removed.
  expect(allMessages.filter((message) => removedIds.includes(message.id))).toEqual([]);
  // A tool runs at most once for each approval.
  expect(unapprovedRuns).toEqual([]);
  // Every message and call has ended, and only a reply with its last event is complete.
  const statuses = [...allMessages, ...getToolCalls(allMessages)].map(({ status }) => status);
  expect(
    statuses.filter((status) => /queued|sending|streaming|running|await/.test(status)),
  ).toEqual([]);
  const completeReplies = allMessages.filter(
    ({ role, status }) => role === 'assistant' && status === 'complete',
  );
  for (const reply of completeReplies) {
    expect(textOf(reply)).toMatch(/^(The answer to \S+ ends here\.\s*)*$/);
  }
  // Nothing shows in another conversation.
  const otherConversation = openChat();
  await advanceTime(LOAD_MS);
  expect(summarizeMessages(otherConversation.state.messages)).toEqual([]);

  for (const conversation of [chat, otherTab, otherConversation]) conversation.close();
  await advanceTime(SETTLE_MS);
  expect(server.openStreams).toBe(0);
}
