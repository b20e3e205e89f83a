import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { defineTool, openConversation, textOf, getToolCalls, toolbox } from 'turnstream';
import { aiSdk, fromUiMessages, toUiMessages } from 'turnstream/ai-sdk';
import { withFaults } from 'turnstream/testing';
import { getRejection, waitUntil } from '../../core/test/helpers.ts';
import { startLoopbackServer } from '../../core/test/loopback.ts';
import {
  createRoute,
  createOfficialChat,
  createTextStep,
  createToolCallStep,
  type ModelStep,
  type RouteOptions,
} from './ai-sdk-route.ts';

interface PromptPart {
  readonly toolCallId?: string;
  readonly input?: unknown;
  readonly output?: unknown;
}

const REASONING_STEP: ModelStep = [
  { type: 'reasoning-start', id: '0' },
  { type: 'reasoning-delta', id: '0', delta: 'Hm.' },
  { type: 'reasoning-end', id: '0', providerMetadata: { anthropic: { signature: 'sig' } } },
];
const SOURCE_PART = {
  type: 'source',
  sourceType: 'url',
  id: 's',
  url: 'https://a.example',
  title: 'A',
};
const MIXED_STEPS = [
  [
    ...REASONING_STEP,
    ...createTextStep('Let ', 'me look.'),
    ...createToolCallStep('weather', { city: 'Paris' }),
    SOURCE_PART,
  ],
  [...createToolCallStep('weather', { city: 7 })],
  createTextStep('It is ', '21°.'),
  createTextStep('Bye.'),
];
const locateTool = defineTool({
  name: 'locate',
  description: 'Finds the user.',
  readOnly: true,
  execute: () => 'Lyon',
});

/** Converts `value` to JSON values without `state: 'done'`, which only marks streaming progress. */
const toComparableJson = (value: unknown): unknown =>
  JSON.parse(
    JSON.stringify(value, (key, field) =>
      key === 'state' && field === 'done' ? undefined : field,
    ),
  );

for (const version of [6, 7] as const) {
  async function createFixture(
    t: TestContext,
    steps: readonly ModelStep[],
    options?: RouteOptions,
  ) {
    const route = createRoute(version, steps, options);
    const server = withFaults(route.handleRequest);
    const { origin, close } = await startLoopbackServer(server);
    t.after(close);
    const agent = aiSdk({ endpoint: `${origin}/chat` });
    return {
      ...route,
      server,
      agent,
      chat: openConversation(agent, { tools: toolbox([locateTool]) }),
    };
  }

  function createOfficialFixture(steps: readonly ModelStep[]) {
    const route = createRoute(version, steps);
    const server = withFaults(route.handleRequest);
    return { ...route, server, chat: createOfficialChat(version, server) };
  }

  describe(`ai ${version}`, () => {
    it('sends the model the same prompts as the official client does', async (t) => {
      const [fixture, officialFixture] = [
        await createFixture(t, MIXED_STEPS),
        createOfficialFixture(MIXED_STEPS),
      ];
      const reply = await fixture.chat.send('Weather?');
      assert.equal(reply.text, 'Let me look.\n\nIt is 21°.');
      assert.deepEqual(reply.messages[0]?.metadata, { model: 'mock' });
      await fixture.chat.send('Thanks');
      await officialFixture.chat.sendMessage({ text: 'Weather?' });
      await officialFixture.chat.sendMessage({ text: 'Thanks' });
      assert.equal(fixture.getPrompts().length, 4);
      assert.deepEqual(fixture.getPrompts(), officialFixture.getPrompts());
      assert.match(JSON.stringify(fixture.getPrompts()[3]), /"signature":"sig".*signed-weather/);
    });

    it('builds the same message as the official client, and imports its messages', async (t) => {
      const steps = [MIXED_STEPS[0]!, createTextStep('Warm.')];
      const [fixture, officialFixture] = [
        await createFixture(t, steps),
        createOfficialFixture(steps),
      ];
      const { messages } = await fixture.chat.send('Weather?');
      await officialFixture.chat.sendMessage({ text: 'Weather?' });
      const expected = officialFixture.chat.messages[1]!;
      const omitIds = (parts: readonly object[] = []) =>
        toComparableJson(parts.map((part) => ({ ...part, id: undefined })));
      for (const actual of [messages, fromUiMessages([expected])]) {
        assert.deepEqual(omitIds(toUiMessages(actual)[0]?.parts), omitIds(expected.parts));
      }
    });

    it('runs a client tool and continues the same message', async (t) => {
      const { chat, getPrompts } = await createFixture(t, [
        createToolCallStep('locate', {}),
        createTextStep('In Lyon.'),
      ]);
      assert.equal((await chat.send('Where?')).text, 'In Lyon.');
      assert.equal(chat.state.messages.length, 2);
      assert.match(JSON.stringify(getPrompts()[1]), /"tool-result".*"Lyon"/);
    });

    for (const approved of [true, false]) {
      it(`completes an approval round trip, with approved: ${approved}`, async (t) => {
        const steps = [
          [...createToolCallStep('pay', { amount: 5 }), ...createToolCallStep('locate', {})],
          createTextStep('Ok.'),
          createTextStep('Bye.'),
        ];
        const { chat, paidAmounts, server } = await createFixture(t, steps);
        const turn = chat.send('Pay');
        const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
        await chat.respond(requests[0]!.id, { approved, reason: 'Because' });
        assert.equal((await turn).text, 'Ok.');
        assert.equal((await chat.send('Thanks')).text, 'Bye.');
        assert.deepEqual(paidAmounts, approved ? [5] : []);
        assert.match(
          server.requests[1]!.body,
          new RegExp(`"approved":${approved},"reason":"Because"`),
        );
        assert.deepEqual(
          getToolCalls(chat.state.messages).map(({ status }) => status),
          [approved ? 'success' : 'cancelled', 'success'],
        );
      });
    }

    async function approveEdit(
      t: TestContext,
      input: object,
      options: RouteOptions,
      laterSteps = [createTextStep('Ok.'), createTextStep('Bye.')],
    ) {
      const steps = [createToolCallStep('pay', { amount: 100 }), ...laterSteps];
      const fixture = await createFixture(t, steps, options);
      const turn = fixture.chat.send('Pay');
      const { requests } = await waitUntil(fixture.chat.state$, (state) => state.requests.length);
      const isAccepted = await fixture.chat.respond(requests[0]!.id, { approved: true, input });
      return { ...fixture, turn, isAccepted };
    }

    it('runs an edited approval, and shows the edit to the model', async (t) => {
      const { chat, turn, paidAmounts, getPrompts } = await approveEdit(
        t,
        { amount: 25 },
        { isSigned: false },
      );
      assert.deepEqual(
        getToolCalls((await turn).messages).map(({ input, status, error }) => [
          input,
          status,
          error,
        ]),
        [[{ amount: 25 }, 'success', undefined]],
      );
      assert.equal((await chat.send('Thanks')).text, 'Bye.');
      assert.deepEqual(paidAmounts, [25]);
      for (const prompt of getPrompts().slice(1) as { content: PromptPart[] }[][]) {
        const parts = prompt.flatMap(({ content }) => content);
        const getResult = ({ toolCallId }: PromptPart) =>
          JSON.stringify(parts.find((part) => part.toolCallId === toolCallId && part.output));
        const calls = parts.filter(({ input }) => input);
        assert.deepEqual(
          calls.map((call) => [
            call.input,
            /changed the arguments|receipt/.exec(getResult(call))?.[0],
          ]),
          [
            [{ amount: 100 }, 'changed the arguments'],
            [{ amount: 25 }, 'receipt'],
          ],
        );
      }
    });

    for (const decisionKey of ['approvalId', 'toolCallId'] as const) {
      it(`runs nothing for an edit on a route that takes only the decision, by ${decisionKey}`, async (t) => {
        const { chat, turn, paidAmounts } = await approveEdit(
          t,
          { amount: 25 },
          { isSigned: false, decisionKey },
        );
        const { text, messages } = await turn;
        assert.deepEqual([text, paidAmounts], ['Ok.', []]);
        assert.match(getToolCalls(messages)[0]?.error ?? '', /did not run the edited call/);
        assert.equal((await chat.send('Thanks')).text, 'Bye.');
      });
    }

    it('approves the call that the model repeats after such a route has ignored an edit', async (t) => {
      const { chat, turn, paidAmounts } = await approveEdit(
        t,
        { amount: 25 },
        { isSigned: false, decisionKey: 'approvalId' },
        [createToolCallStep('pay', { amount: 25 }, 'second-call'), createTextStep('Ok.')],
      );
      const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
      await chat.respond(requests[0]!.id, { approved: true });
      const statuses = getToolCalls((await turn).messages).map(({ status }) => status);
      assert.deepEqual([statuses, paidAmounts], [['error', 'success'], [25]]);
    });

    it("does not run an edit that the route's schema rejects", async (t) => {
      const { chat, turn, paidAmounts } = await approveEdit(
        t,
        { amount: 'all' },
        { isSigned: false },
      );
      await turn;
      assert.deepEqual(paidAmounts, []);
      assert.match(getToolCalls(chat.state.messages)[0]?.error ?? '', /Invalid input for tool pay/);
    });

    it('refuses an edit of a signed approval, which stays open', async (t) => {
      const { chat, turn, isAccepted, paidAmounts } = await approveEdit(
        t,
        { amount: 25 },
        { isSigned: true },
      );
      assert.equal(isAccepted, false);
      await chat.respond(chat.state.requests[0]!.id, { approved: false });
      await turn;
      assert.deepEqual(paidAmounts, []);
    });

    it('resolves a pending approval imported from the official client', async (t) => {
      const officialFixture = createOfficialFixture([createToolCallStep('pay', { amount: 5 })]);
      await officialFixture.chat.sendMessage({ text: 'Pay' });
      const { agent, paidAmounts } = await createFixture(t, [createTextStep('Paid.')]);
      const chat = openConversation(agent, {
        messages: fromUiMessages(officialFixture.chat.messages),
      });
      await chat.respond(chat.state.requests[0]!.id, { approved: true });
      const { messages } = await waitUntil(chat.state$, ({ busy }) => !busy);
      assert.deepEqual([paidAmounts, messages.length, textOf(messages[1]!)], [[5], 2, 'Paid.']);
    });

    it('runs the tool once when an approval that failed with 503 is retried after a reload', async (t) => {
      const { agent, chat, paidAmounts, server } = await createFixture(t, [
        createToolCallStep('pay', { amount: 5 }),
        createTextStep('Paid.'),
      ]);
      const turn = chat.send('Pay');
      const { requests } = await waitUntil(
        chat.state$,
        (state) => state.requests[0] && state.connection === 'idle',
      );
      server.refuse(503);
      await chat.respond(requests[0]!.id, { approved: true });
      assert.equal((await getRejection(turn)).status, 503);
      const reloadedChat = openConversation(agent, {
        messages: JSON.parse(JSON.stringify(chat.state.messages)),
      });
      assert.deepEqual([(await reloadedChat.retry())?.text, paidAmounts], ['Paid.', [5]]);
    });

    it('continues after stop() with a pending approval, without running the tool', async (t) => {
      const { chat, paidAmounts } = await createFixture(t, [
        createToolCallStep('pay', { amount: 5 }),
        createTextStep('Fine.'),
      ]);
      void chat.send('Pay');
      await waitUntil(chat.state$, (state) => state.requests.length);
      await chat.stop();
      assert.equal((await chat.send('Never mind')).text, 'Fine.');
      assert.deepEqual(paidAmounts, []);
    });

    it('reports a model error, and continues after it and after an empty reply', async (t) => {
      const failingStep = [
        ...createTextStep('Hel'),
        { type: 'error', error: new Error('Overloaded') },
      ];
      const { chat } = await createFixture(t, [failingStep, [], createTextStep('Back.')]);
      const { code, message, partial } = await getRejection(chat.send('A'));
      assert.deepEqual([code, message, partial?.text], ['agent_error', 'Overloaded', 'Hel']);
      assert.equal((await chat.send('B')).text, '');
      assert.equal((await chat.send('C')).text, 'Back.');
    });

    it('leaves a history that the server accepts after truncation at each of 12 offsets', async (t) => {
      for (let afterBytes = 100; afterBytes < 1100; afterBytes += 90) {
        const { chat, server } = await createFixture(t, [
          MIXED_STEPS[0]!,
          createTextStep('A'),
          createTextStep('A'),
        ]);
        server.cut('close', afterBytes);
        assert.equal((await getRejection(chat.send('Weather?'))).code, 'stream_interrupted');
        assert.equal((await chat.send('Again')).text, 'A');
      }
    });

    it('reports stream_interrupted for a truncated stream that the official client accepts', async (t) => {
      const steps = [createTextStep('Hel', 'lo')];
      const [fixture, officialFixture] = [
        await createFixture(t, steps),
        createOfficialFixture(steps),
      ];
      for (const { server } of [fixture, officialFixture]) server.cut('close', 180);
      await officialFixture.chat.sendMessage({ text: 'Hi' });
      assert.deepEqual(
        [officialFixture.chat.status, officialFixture.chat.error],
        ['ready', undefined],
      );
      const { code, partial } = await getRejection(fixture.chat.send('Hi'));
      assert.deepEqual([code, partial?.text], ['stream_interrupted', 'Hel']);
    });
  });
}
