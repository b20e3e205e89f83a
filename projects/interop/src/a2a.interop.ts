import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { firstValueFrom } from 'rxjs';
import {
  collect,
  persist,
  textOf,
  type Conversation,
  type ConversationOptions,
  type Fetch,
} from 'turnstream';
import { a2a, type A2AAgent } from 'turnstream/a2a';
import { createMemoryStore, getRejection, summarizeMessages } from '../../core/test/helpers.ts';
import { startA2AServer, type A2AServer } from './a2a/start-server.ts';
import { LONG_REPLY } from './long-reply.ts';
import { OpenChats, getTexts, waitForIdle, waitForState, waitForText } from './open-chats.ts';
import { STREAM_FAULTS, startStreamFaults } from './stream-faults.ts';

for (const isStreaming of [true, false]) {
  let server: A2AServer;
  let agent: A2AAgent;
  const openChats = new OpenChats();
  const openChat = (options: ConversationOptions = {}, fetch?: Fetch): Conversation =>
    openChats.open(agent.with({ fetch }), options);
  const streamingOnly = { skip: !isStreaming && 'This server has no streams.' };
  const openOtherTab = ({ state }: Conversation) => openChat({ id: state.id ?? '' });
  const countExecutions = ({ state }: Conversation) =>
    server.executedContextIds.filter((id) => id === state.id).length;

  describe(`the A2A SDK's server, with streaming: ${isStreaming}`, { concurrency: 4 }, () => {
    before(async () => {
      server = await startA2AServer(isStreaming);
      agent = a2a({ endpoint: server.origin, pollIntervalMs: 30 });
    });
    after(() => {
      openChats.closeAll();
      server.close();
    });

    it('serves its card, and a turn as a cold stream', async () => {
      assert.equal((await firstValueFrom(agent.getCard())).name, 'Scripted');
      assert.equal(
        (await firstValueFrom(agent.turn('long').pipe(collect(agent)))).text,
        LONG_REPLY,
      );
    });

    for (const faults of STREAM_FAULTS) {
      it(
        `ends with the exact text, in one task, after ${JSON.stringify(faults)}`,
        streamingOnly,
        async (t) => {
          const proxy = await startStreamFaults(server.origin, faults);
          t.after(() => proxy.close());
          const chat = openChat({}, proxy.fetch);
          await chat.send('long');
          assert.deepEqual(getTexts(chat), ['long', LONG_REPLY]);
          assert.deepEqual([proxy.remainingFaults, countExecutions(chat)], [[], 1]);
        },
      );
    }

    it('resumes a reply after a reload', async () => {
      const chat = openChat();
      await chat.send('A');
      void chat.send('long');
      await waitForText(chat);
      chat.close();
      const reloadedChat = openOtherTab(chat);
      await waitForIdle(reloadedChat);
      assert.deepEqual(getTexts(reloadedChat), ['A', 'A', 'long', LONG_REPLY]);
    });

    it('cancels the task on stop(), and keeps the partial reply', async () => {
      const chat = openChat();
      void chat.send('long');
      await waitForText(chat);
      await chat.stop();
      assert.equal(chat.state.error, null);
      assert.ok(server.cancelledContextIds.includes(chat.state.id ?? ''));
      const { messages } = await waitForIdle(openOtherTab(chat));
      for (const reply of [chat.state.messages[1], messages[1]]) {
        assert.equal(reply?.status, 'stopped');
        const text = textOf(reply);
        assert.ok(text.includes('wörd3') && text !== LONG_REPLY && LONG_REPLY.startsWith(text));
      }
    });

    it('asks a question in two tabs, and sends only the first answer', async () => {
      const chat = openChat();
      const turn = chat.send('book');
      const [question] = (await waitForState(chat, ({ requests }) => requests.length)).requests;
      assert.equal(question?.title, 'Which city?');
      const otherTab = openOtherTab(chat);
      await waitForState(otherTab, ({ requests }) => requests.length);
      await chat.respond(question.id, { text: 'Paris' });
      await turn;
      await otherTab.respond(question.id, { text: 'Rome' });
      for (const tab of [chat, otherTab, openOtherTab(chat)]) {
        assert.deepEqual(summarizeMessages((await waitForIdle(tab)).messages), [
          'user complete: book',
          'assistant complete: Which city?',
          'user complete: Paris',
          'assistant complete: Paris',
        ]);
      }
      assert.equal(countExecutions(chat), 2);
    });

    it('sends and receives a file', async () => {
      const file = new File([Uint8Array.of(0, 255)], 'dot.png', { type: 'image/png' });
      const { messages } = await openChat().send({ text: 'Look', files: [file] });
      // The agent replies with the parts that it has received.
      assert.deepEqual(messages[0]?.parts[1], {
        type: 'file',
        mediaType: 'image/png',
        name: 'dot.png',
        url: 'data:image/png;base64,AP8=',
      });
    });

    it('keeps a reply without a task after a refresh', async () => {
      const chat = openChat();
      await chat.send('direct');
      await chat.send('B');
      chat.refresh();
      await chat.send('C');
      assert.deepEqual(getTexts(chat), ['direct', 'No task.', 'B', 'B', 'C', 'C']);
    });

    for (const canList of [true, false]) {
      it(`keeps replies without a task after a reload, with ListTasks: ${canList}`, async () => {
        const storage = persist(createMemoryStore());
        const fetchWithoutList: Fetch = (url, init) =>
          fetch(url, {
            ...init,
            ...(typeof init.body === 'string' && {
              body: init.body.replace('ListTasks', 'Unknown'),
            }),
          });
        const openPage = async (id?: string) => {
          const chat = openChat({ id, storage }, canList ? undefined : fetchWithoutList);
          await waitForIdle(chat);
          return chat;
        };
        let chat = await openPage();
        const expected: string[] = [];
        for (const text of ['direct', 'B', 'direct', 'C']) {
          await chat.send(text);
          expected.push(text, text === 'direct' ? 'No task.' : text);
          chat.close();
          chat = await openPage(chat.state.id ?? '');
          assert.deepEqual(getTexts(chat), expected);
        }
        assert.equal('hasTaskList' in chat.state.extra, canList);
      });
    }

    it('reports a rejected task', async () => {
      const { code, message, retryable } = await getRejection(openChat().send('reject'));
      assert.deepEqual([code, message, retryable], ['agent_error', 'Out of scope.', false]);
    });

    it('reports a task that its agent abandons as interrupted', streamingOnly, async () => {
      assert.equal((await getRejection(openChat().send('abandon'))).code, 'stream_interrupted');
    });
  });
}
