import { defineTool, getToolCalls, textOf, toolbox, type Message } from 'turnstream';
import {
  DONE,
  collectReply,
  createCallChunk,
  createTextChunks,
  setUpRecorded,
  setUpScripted,
} from '../../../test/ai-sdk-fixtures';
import { getRejection, summarizeMessages, waitUntil } from '../../../test/helpers';
import { fromUiMessages } from './from-wire';
import { toUiMessages } from './to-wire';

const START = { type: 'start', messageId: 'a' };
const STEP = { type: 'start-step' };
const createFinish = (finishReason?: string) => ({ type: 'finish', finishReason });
const createItem = (kind: string, itemId: string, delta: string) => [
  { type: `${kind}-start`, id: itemId, providerMetadata: { openai: { itemId, other: 1 } } },
  { type: `${kind}-delta`, id: itemId, delta },
  { type: `${kind}-end`, id: itemId },
];

describe('the end of a reply', () => {
  it.each(['length', 'content-filter', 'other', 'interrupted'])(
    'runs no call and asks for no approval after %s',
    async (reason) => {
      const execute = jest.fn();
      const approval = { type: 'tool-approval-request', toolCallId: 'u', approvalId: 'p' };
      const { openChat, server } = setUpRecorded([
        [
          createCallChunk('t'),
          createCallChunk('u'),
          approval,
          createFinish(reason),
          createFinish(),
          DONE,
        ],
        [createCallChunk('v'), DONE],
        [DONE],
      ]);
      const chat = openChat({
        tools: toolbox([
          defineTool({ name: 'look', description: 'Looks.', readOnly: true, execute }),
        ]),
      });
      await chat.send('A').catch(() => undefined);
      expect([server.requests.length, execute.mock.calls.length, chat.state.requests]).toEqual([
        1,
        0,
        [],
      ]);
      expect(getToolCalls(chat.state.messages).map(({ status }) => status)).toEqual([
        reason === 'interrupted' ? 'unknown' : 'cancelled',
        'cancelled',
      ]);
      // The next stream has no reason of its own, and does not inherit this one.
      expect(await chat.send('B')).not.toHaveProperty('finishReason');
      expect(execute).toHaveBeenCalledTimes(1);
    },
  );

  it.each([{ error: { message: 'No' } }, { type: 'error', error: { message: 'No' } }])(
    'fails with the message in %j',
    async (chunk) => {
      expect(
        await getRejection(collectReply([...createTextChunks('a'), chunk, DONE])),
      ).toMatchObject({ code: 'agent_error', message: 'No', partial: { text: 'a' } });
    },
  );
});

it.each([
  [
    'two items',
    [...createItem('text', 'm1', 'One:'), ...createItem('text', 'm2', 'two')],
    'One:\n\ntwo',
  ],
  [
    'two steps',
    [STEP, ...createTextChunks('One:'), STEP, ...createTextChunks('two')],
    'One:\n\ntwo',
  ],
  [
    'two sentences',
    [...createTextChunks('I will check.'), ...createTextChunks('It is.', '1')],
    'I will check.\n\nIt is.',
  ],
  [
    'a citation',
    [
      ...createTextChunks('It is blue'),
      { type: 'source-url', sourceId: 's', url: 'https://a.example' },
      ...createTextChunks('.', '1'),
    ],
    'It is blue.',
  ],
])('joins the text blocks of %s as written, also when stored', async (_name, chunks, text) => {
  const { messages } = await collectReply([...chunks, DONE]);
  expect([textOf(messages), textOf(fromUiMessages(toUiMessages(messages)))]).toEqual([text, text]);
});

describe('requests', () => {
  const chunks = [
    START,
    STEP,
    ...createItem('reasoning', 'rs', 'Hm'),
    ...createItem('text', 'msg', 'Hi'),
  ];

  it.each(chunks.map((_chunk, index) => index + 1))(
    'name only finished items after a disconnect at chunk %d',
    async (chunkCount) => {
      const { openChat, getPostBodies } = setUpRecorded([chunks.slice(0, chunkCount), [DONE]]);
      const chat = openChat();
      await getRejection(chat.send('A'));
      await chat.send('B');
      const { messages } = getPostBodies()[1]!;
      expect(messages).toMatchObject([{ role: 'user' }, { role: 'assistant' }, { role: 'user' }]);
      expect(messages[1]!.parts.at(-1)?.['text']).toBe(chunkCount < 7 ? '[No text reply]' : 'Hi');
      expect(
        JSON.stringify(messages)
          .match(/"(itemId|other)"/g)
          ?.join(),
      ).toBe({ 7: '"other","other"', 8: '"itemId","other","itemId","other"' }[chunkCount]);
      expect(fromUiMessages(messages)).toHaveLength(chunkCount < 7 ? 2 : 3);
    },
  );

  it("name no item of a provider's call that has no result", async () => {
    const providerMetadata = { openai: { itemId: 'ws' } };
    const call = createCallChunk('t', { providerExecuted: true, providerMetadata });
    const { openChat, getPostBodies } = setUpRecorded([
      [START, STEP, ...createItem('reasoning', 'rs', 'Hm'), call],
      [DONE],
    ]);
    const chat = openChat();
    await getRejection(chat.send('A'));
    await chat.send('B');
    expect(JSON.stringify(getPostBodies()[1])).not.toContain('itemId');
  });

  it('have no reply that is only blank text', async () => {
    const { openChat, getPostBodies } = setUpRecorded([
      [...createItem('text', 'msg', '\n'), DONE],
      [DONE],
    ]);
    const chat = openChat();
    await chat.send('A');
    await chat.send('B');
    expect(getPostBodies()[1]!.messages[1]!.parts).toEqual([
      { type: 'text', text: '[No text reply]' },
    ]);
  });

  it('have the id of the edited message, also on a retry and a second edit', async () => {
    const { openChat, getPostBodies, server } = setUpScripted(() => ['OK']);
    const chat = openChat();
    await chat.send({ text: 'A', metadata: { page: 1 } });
    const { id, metadata } = chat.state.messages[0]!;
    server.refuse(400, { times: 2 });
    await getRejection(chat.edit(id, 'B'));
    await getRejection(chat.retry()!);
    await chat.edit(chat.state.messages[0]!.id, 'C');
    await chat.send('D');
    const bodies = getPostBodies();
    expect(bodies.map(({ messageId }) => messageId)).toEqual([undefined, id, id, id, undefined]);
    expect([metadata, ...bodies.map(({ messages }) => messages[0]!.metadata)]).toEqual(
      Array(6).fill({ page: 1 }),
    );
  });
});

describe('a resumed stream with only the remaining chunks', () => {
  const HEAD = [START, ...createTextChunks('Do not ').slice(0, 2)];
  const TAIL = [...createTextChunks('delete it.').slice(1), createFinish('stop'), DONE];
  const createHistory = (status: Message['status']): Message[] => [
    { id: 'u', role: 'user', status: 'complete', parts: [{ type: 'text', text: 'Hi' }] },
    {
      id: 'a',
      role: 'assistant',
      status,
      parts: [
        {
          type: 'text',
          id: '0',
          text: 'Do not ',
          ...(status === 'streaming' && { streaming: true }),
        },
      ],
    },
  ];
  const reload = async (
    status: Message['status'],
    chunks: unknown[],
    resumeStreamIsReplay: boolean,
  ) => {
    const chat = setUpRecorded([chunks], { resume: true, resumeStreamIsReplay }).openChat({
      messages: createHistory(status),
    });
    await waitUntil(
      chat.state$,
      ({ connection }) =>
        connection === 'error' ||
        (connection === 'idle' &&
          !chat.state.busy &&
          chat.state.messages[1]?.status === 'complete'),
    );
    return summarizeMessages(chat.state.messages).slice(1);
  };

  describe.each([
    ['without start', TAIL],
    ['with start', [START, ...TAIL]],
  ])('%s', (_name, tail) => {
    it.each([
      [false, 'assistant complete: Do not delete it.'],
      [true, 'assistant interrupted: Do not '],
    ])(
      'after a disconnect, with resumeStreamIsReplay: %s',
      async (resumeStreamIsReplay, expected) => {
        const chat = setUpRecorded([[], HEAD, tail], {
          resume: true,
          resumeStreamIsReplay,
        }).openChat();
        await chat.send('Hi').catch(() => undefined);
        expect(summarizeMessages(chat.state.messages).slice(1)).toEqual([expected]);
      },
    );

    it.each(['streaming', 'interrupted'] as const)(
      'never completes a reply stored as %s',
      async (status) => {
        expect(await reload(status, tail, false)).toEqual([
          'assistant interrupted: Do not delete it.',
        ]);
        expect(await reload(status, tail, true)).toEqual(['assistant interrupted: Do not ']);
      },
    );
  });

  it.each(['streaming', 'interrupted'] as const)(
    'is distinguished from a replay of a reply stored as %s',
    async (status) => {
      const replay = [{ type: 'data-x', data: 1 }, ...HEAD, ...TAIL];
      expect(await reload(status, replay, true)).toEqual(['assistant complete: Do not delete it.']);
    },
  );
});
