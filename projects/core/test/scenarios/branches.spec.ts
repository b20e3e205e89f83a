import { sseFrame, withFaults } from 'turnstream/testing';
import { createResponse } from '../helpers';
import {
  APPROVAL_PROTOCOLS,
  advanceTime,
  getTexts,
  createCountingScript,
  createBookingScript,
  setUp,
  sendTexts,
  approveRequest,
  getBranchTexts,
} from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('branches', () => {
  it('does not restore a reply that setMessages removed', async () => {
    const { openPage, reloadPage } = setUp('ai-sdk', createCountingScript());
    const chat = await openPage();
    await sendTexts(chat, 'A');
    void chat.regenerate();
    await advanceTime();
    chat.setMessages(chat.state.messages.slice(0, 1));
    expect(getTexts(await reloadPage(chat))).toEqual(['A']);
  });

  it('restores what setMessages set, when that is the path before a regeneration', async () => {
    const { openPage, reloadPage } = setUp('ai-sdk', createCountingScript());
    const chat = await openPage();
    await sendTexts(chat, 'A', 'B');
    const { messages } = chat.state;
    void chat.regenerate(messages[1]!.id);
    await advanceTime();
    chat.setMessages(messages);
    await sendTexts(chat, 'C');
    const expected = getTexts(chat);
    expect(getTexts(await reloadPage(chat))).toEqual(expected);
  });

  it('survives a reload after setMessages joins two branches', async () => {
    const { openPage, reloadPage } = setUp('ai-sdk');
    const chat = await openPage();
    await sendTexts(chat, 'A');
    const originalPath = chat.state.messages;
    void chat.edit(originalPath[0]!.id, 'A2');
    await advanceTime();
    chat.setMessages([...originalPath, ...chat.state.messages]);
    expect(getTexts(await reloadPage(chat))).toEqual(['A', 're A', 'A2', 're A2']);
  });

  it('keeps both replies across a reload when the server reuses the message id', async () => {
    let replyCount = 0;
    const server = withFaults(() =>
      createResponse(
        [
          { type: 'start', messageId: 'reply-to-A' },
          { type: 'text-start', id: 't' },
          { type: 'text-delta', id: 't', delta: `reply ${++replyCount}` },
          { type: 'text-end', id: 't' },
          { type: 'finish' },
        ]
          .map((event) => sseFrame(event))
          .concat('data: [DONE]\n\n'),
        'text/event-stream',
      ),
    );
    const { openPage, reloadPage } = setUp('ai-sdk', undefined, server);
    const chat = await openPage();
    await sendTexts(chat, 'A');
    void chat.regenerate();
    await advanceTime();
    expect(getBranchTexts(chat, 1)).toEqual(['A|reply 1', 'A|reply 2']);
    expect(getBranchTexts(await reloadPage(chat), 1)).toEqual(['A|reply 1', 'A|reply 2']);
  });

  it.each(['edit', 'regenerate'])(
    'survives a reload after %s and an AG-UI snapshot of the whole thread',
    async (command) => {
      // The server appends to its thread by id, as a checkpointer does.
      const thread = new Map<string, object>();
      const server = withFaults(async (request) => {
        const { messages, threadId, runId } = (await request.json()) as {
          messages: { id: string }[];
          threadId: string;
          runId: string;
        };
        for (const message of messages) thread.set(message.id, message);
        const id = `r${thread.size}`;
        thread.set(id, { id, role: 'assistant', content: id });
        const events = [
          { type: 'RUN_STARTED', threadId, runId },
          { type: 'MESSAGES_SNAPSHOT', messages: [...thread.values()] },
          { type: 'RUN_FINISHED', threadId, runId },
        ];
        return createResponse(
          events.map((event) => sseFrame(event)),
          'text/event-stream',
        );
      });
      const { openPage, reloadPage } = setUp('ag-ui', undefined, server);
      const chat = await openPage();
      await sendTexts(chat, 'A', 'B');
      void (command === 'edit' ? chat.edit(chat.state.messages[0]!.id, 'A2') : chat.regenerate());
      await advanceTime();
      const expected = getTexts(chat);
      expect(getTexts(await reloadPage(chat))).toEqual(expected);
    },
  );

  it('retries a failed regeneration and the message queued behind it', async () => {
    const { openPage, server } = setUp('ai-sdk', createCountingScript());
    const chat = await openPage();
    await sendTexts(chat, 'A');
    server.refuse(503);
    void chat.regenerate();
    await sendTexts(chat, 'B');
    void chat.retry();
    await advanceTime();
    expect(getTexts(chat)).toEqual(['A', 'reply 2', 'B', 'reply 3']);
  });

  it.each(APPROVAL_PROTOCOLS)(
    '%s: resumes an approval in a retried earlier turn after a reload',
    async (protocol) => {
      const onBooked = jest.fn();
      const { openPage, reloadPage, server } = setUp(protocol, createBookingScript(onBooked));
      let chat = await openPage();
      server.refuse(503);
      await sendTexts(chat, 'book', 'B');
      void chat.retry(chat.state.messages[0]!.id);
      await advanceTime();
      chat = await reloadPage(chat);
      await approveRequest(chat);
      expect([onBooked.mock.calls.length, getTexts(chat).filter(Boolean)]).toEqual([
        1,
        ['book', 'done', 'B', 're B'],
      ]);
    },
  );
});
