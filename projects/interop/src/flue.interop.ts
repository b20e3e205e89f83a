import * as fc from 'fast-check';
import assert from 'node:assert/strict';
import { after, it, type TestContext } from 'node:test';
import { firstValueFrom } from 'rxjs';
import {
  collect,
  openConversation,
  textOf,
  getToolCalls,
  type ConversationOptions,
} from 'turnstream';
import { durable, type DurableExtra, type DurableOptions } from 'turnstream/durable';
import { getRejection, summarizeMessages, waitUntil } from '../../core/test/helpers.ts';
import { assertMatchesHistory } from './flue/assert-matches-history.ts';
import { startTruncatingProxy } from './flue/truncating-proxy.ts';
import { startFlue } from './flue/start-flue.ts';

const flue = await startFlue();
const agent = durable({ endpoint: flue.url.href });
const PIXEL_PNG_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
after(() => flue.kill());

const runTurn = (id: string, text: string, options?: object) =>
  firstValueFrom(agent.turn(id, text, options).pipe(collect(agent)));

function openChat(
  t: TestContext,
  options: Partial<DurableOptions> = {},
  chatOptions: ConversationOptions<DurableExtra> = {},
) {
  const chat = openConversation(durable({ endpoint: flue.url.href, ...options }), chatOptions);
  t.after(() => chat.close());
  return chat;
}

for (const live of ['sse', 'long-poll'] as const) {
  it(`a turn with reasoning, a tool result and a tool error matches the server history, over ${live}`, async (t) => {
    const chat = openChat(t, { live });
    const reply = await chat.send('#tools');
    assert.equal(reply.text, 'Checking.\n\nOslo: 7 °C ☔. The other tool failed.');
    assert.deepEqual(
      getToolCalls(reply.messages).map(({ status }) => status),
      ['success', 'error'],
    );
    await assertMatchesHistory(chat.state, flue.url);
  });

  it(`200 disconnects at random byte offsets lose and duplicate no data, over ${live}`, async (t) => {
    // Occasionally allow a long response, or the client could never clear its backlog.
    const byteLimit = fc.oneof(
      { weight: 5, arbitrary: fc.integer({ min: 0, max: 900 }) },
      { weight: 1, arbitrary: fc.integer({ min: 0, max: 30_000 }) },
    );
    const byteLimits = await fc.sample(fc.noBias(byteLimit), { seed: 7, numRuns: 5000 });
    const proxy = await startTruncatingProxy(flue.url, () =>
      proxy.counts.disconnects < 200 ? byteLimits.pop()! : Infinity,
    );
    t.after(() => proxy.close());
    await runTurn(live, 'Hi');
    const chat = openChat(
      t,
      { endpoint: proxy.url.href, live },
      { id: live, reconnect: { initialDelayMs: 1, maxDelayMs: 4 } },
    );

    let previousMessages = (await waitUntil(chat.state$, ({ messages }) => messages.length))
      .messages;
    for (let turnIndex = 0; proxy.counts.disconnects < 200; turnIndex++) {
      await chat.send(turnIndex % 2 ? '#tools' : '#words30');
      assert.ok(previousMessages.every((message, index) => chat.state.messages[index] === message));
      previousMessages = chat.state.messages;
    }
    await assertMatchesHistory(chat.state, flue.url);
    assert.equal(proxy.counts.historyRequests, 1);
  });
}

it('a send during a reply joins the active turn', async (t) => {
  const chat = openChat(t);
  const firstTurn = chat.send('#words150');
  await waitUntil(chat.state$, ({ messages }) => messages[1]);
  const secondReply = await chat.send('And another thing');
  assert.match(secondReply.text, /Hello from Flue\.$/);
  assert.equal((await firstTurn).text, secondReply.text);
  assert.deepEqual(
    chat.state.messages.map(({ status }) => status),
    ['complete', 'complete', 'complete'],
  );
  await assertMatchesHistory(chat.state, flue.url);
});

it('stop() aborts the active and the queued send', async (t) => {
  const chat = openChat(t);
  const turns = [chat.send('#words3000'), chat.send('Waiting')].map(getRejection);
  await waitUntil(chat.state$, ({ messages }) => messages.length === 3 && textOf(messages[1]!));
  await chat.stop();
  assert.deepEqual(
    (await Promise.all(turns)).map(({ code }) => code),
    ['aborted', 'aborted'],
  );
  assert.deepEqual(
    chat.state.messages.map(({ status }) => status),
    ['complete', 'stopped', 'stopped'],
  );
  assert.equal(chat.state.busy, false);
  await assertMatchesHistory(chat.state, flue.url);
});

it('wait() emits the settlement, or fails with the server error', async () => {
  const sendAndWait = async (text: string) =>
    firstValueFrom(agent.wait(await firstValueFrom(agent.send('wait', text))));
  assert.equal((await sendAndWait('Hi')).outcome, 'completed');
  await assert.rejects(sendAndWait('#fail'), {
    failure: 'failed',
    serverCode: 'operation_failed',
    message: /refused/,
  });
});

it('a repeated idempotency key returns the same turn, and preconditions are enforced', async () => {
  await runTurn('keys', '#words2', { idempotencyKey: 'k' });
  await runTurn('keys', 'Hi');
  assert.equal((await runTurn('keys', '#words2', { idempotencyKey: 'k' })).text, 'wörd0 wörd1');
  await assert.rejects(runTurn('keys', 'Other', { idempotencyKey: 'k' }), { code: 'conflict' });
  await assert.rejects(runTurn('keys', 'Hi', { uid: null }), { code: 'conflict' });
  assert.equal((await firstValueFrom(agent.history('keys'))).messages.length, 4);
});

it('sends attachments, and downloads one', async (t) => {
  const chat = openChat(t, {}, { id: 'café 1/2' });
  const png = new File([Buffer.from(PIXEL_PNG_BASE64, 'base64')], 'pixel.png', {
    type: 'image/png',
  });
  await chat.send({
    text: 'Look',
    files: [png, new File(['%PDF-1.4'], 'a.pdf', { type: 'application/pdf' })],
  });
  const files = chat.state.messages[0]!.parts.filter((part) => part.type === 'file');
  assert.deepEqual(
    files.map(({ name }) => name),
    ['pixel.png', 'a.pdf'],
  );
  assert.deepEqual(
    await (await firstValueFrom(chat.loadFile(files[0]!))).arrayBuffer(),
    await png.arrayBuffer(),
  );
});

it('sends a signal, which is hidden', async (t) => {
  const chat = openChat(t);
  await chat.send({
    kind: 'signal',
    type: 'paid',
    body: 'Order 7',
    tagName: 'payment',
    attributes: { order: '7' },
  });
  assert.deepEqual(chat.state.extra.hidden.at(-1)?.native?.['signal'], {
    tagName: 'payment',
    attributes: { order: '7' },
  });
});

it('older pages load into an open conversation', async (t) => {
  const writer = openChat(t);
  for (const text of ['A', 'B', 'C']) await writer.send(text);
  const chat = openChat(t, { pageSize: 2 }, { id: writer.state.id! });
  const { messages } = await waitUntil(chat.state$, ({ hasOlder }) => hasOlder);
  assert.deepEqual(summarizeMessages(messages), [
    'user complete: C',
    'assistant complete: Hello from Flue.',
  ]);
  await chat.send('D');
  while (chat.state.hasOlder) await chat.loadOlder();
  await assertMatchesHistory(chat.state, flue.url);
});

it('an unknown endpoint path is a not_found error, not an empty conversation', async (t) => {
  const chat = openChat(t, { endpoint: `${flue.url.origin}/agents/nobody` }, { id: 'c' });
  assert.equal((await waitUntil(chat.state$, ({ error }) => error)).error?.code, 'not_found');
});
