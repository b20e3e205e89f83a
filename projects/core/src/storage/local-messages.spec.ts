import * as fc from 'fast-check';
import { EMPTY, NEVER, concat, of } from 'rxjs';
import {
  defineAgent,
  openConversation,
  openConversationList,
  persist,
  textOf,
  type Agent,
  type Conversation,
  type ConversationOptions,
  type ConversationStorage,
  type Fetch,
  type Message,
} from 'turnstream';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { STORAGES, useFakeBrowser, useFakePage } from '../../test/fake-browser';
import { createMemoryStore, summarizeMessages } from '../../test/helpers';
import { createDirectResponse, createServerHistoryAgent } from '../../test/protocols';
import {
  advanceTime,
  getBranchTexts,
  getTexts,
  resolveAfter,
  sendTexts,
} from '../../test/scenarios/pages';

const localItems = useFakeBrowser();
const getPage = useFakePage();
let isListFailing = false;
afterEach(() => (isListFailing = false));

interface RpcRequest {
  readonly method: string;
  readonly params: { message?: { messageId: string; parts: { text: string }[] } };
}

const summarize = ({ state }: Conversation) => summarizeMessages(state.messages);
const getId = ({ state }: Conversation, index: number) => state.messages[index]!.id;

/** The first reply to `half` never ends. */
function createScript(): Script {
  let isFirst = true;
  return ({ text }) => {
    if (text !== 'half' || !isFirst) return [`re ${text}`];
    isFirst = false;
    return concat(of('Half'), NEVER);
  };
}

async function omitFailedReplies(response: Response): Promise<Response> {
  if (response.headers.get('content-type') !== 'application/json') return response;
  const body = (await response.json()) as { messages?: { error?: unknown }[] };
  return Response.json({ ...body, messages: body.messages?.filter(({ error }) => !error) });
}

async function omitTaskHistories(response: Response): Promise<Response> {
  return new Response((await response.text()).replaceAll('"history":', '"unknown":'), response);
}

/** Any message that starts with `offline` is refused once. */
function createAgent(kind: string, script = createScript()): Agent {
  const server = scriptedAgent({ script });
  const refusedTexts = new Set<string>();
  const fetch: Fetch = async (url, init) => {
    const body = typeof init.body === 'string' ? init.body : '{}';
    const [offlineText] = /offline\w*/.exec(body) ?? [];
    if (offlineText && !refusedTexts.has(offlineText)) {
      refusedTexts.add(offlineText);
      return new Response('', { status: 400 });
    }
    const { method, params } = JSON.parse(body) as Partial<RpcRequest>;
    if (method === 'ListTasks' && isListFailing) return new Response('', { status: 403 });
    if (method === 'ListTasks' && kind === 'a2a without ListTasks') {
      return Response.json({ error: { code: -32601 } });
    }
    if (kind === 'runtime without failed replies') {
      return omitFailedReplies(await server(url, init));
    }
    const text = params?.message?.parts[0]?.text;
    if (!text?.startsWith('direct')) {
      const response = await server(url, init);
      return kind === 'a2a without task histories' ? omitTaskHistories(response) : response;
    }
    return createDirectResponse(`re-${text}`, `re ${text}`);
  };
  const [protocol = ''] = kind.split(' ');
  return createServerHistoryAgent(protocol, fetch);
}

function setUpTabs(kind: string, createStorage: () => ConversationStorage, script?: Script) {
  const agent = createAgent(kind, script);
  const openTab = async (options?: ConversationOptions) => {
    const id = kind.startsWith('runtime') ? undefined : 'c';
    const chat = openConversation(agent, {
      id,
      storage: createStorage(),
      reconnect: false,
      ...options,
    });
    await advanceTime();
    return chat;
  };
  const reloadTab = (chat: Conversation) => {
    chat.close();
    return openTab({ id: chat.state.id ?? undefined });
  };
  return { agent, openTab, reloadTab };
}

async function sendAndStop(chat: Conversation): Promise<void> {
  await sendTexts(chat, 'half');
  void chat.stop();
  await advanceTime();
}

describe.each(Object.entries(STORAGES))('in %s', (_, createStorage) => {
  describe.each(['a2a', 'a2a without ListTasks', 'a2a without task histories', 'text'])(
    '%s',
    (kind) => {
      it('keeps the order of all messages across reloads', async () => {
        const { openTab, reloadTab } = setUpTabs(kind, createStorage);
        let chat = await openTab();
        for (const texts of [['direct1'], ['a', 'direct2', 'offline', 'b'], ['direct3', 'c']]) {
          await sendTexts(chat, ...texts);
          const expected = summarize(chat);
          chat = await reloadTab(chat);
          expect(summarize(chat)).toEqual(expected);
        }
        expect(getTexts(chat).filter((text) => !text.startsWith('re '))).toEqual(
          'direct1 a direct2 offline b direct3 c'.split(' '),
        );
        expect(chat.state.messages).toHaveLength(13);
      });

      it('keeps a retried message after those that were sent meanwhile', async () => {
        const { openTab, reloadTab } = setUpTabs(kind, createStorage);
        const chat = await openTab();
        await sendTexts(chat, 'direct-offline', 'direct2');
        void chat.retry(getId(chat, 0));
        await advanceTime();
        expect(getTexts(await reloadTab(chat))).toEqual([
          'direct2',
          're direct2',
          'direct-offline',
          're direct-offline',
        ]);
      });

      it('shows the messages of two tabs in both, in one order', async () => {
        const { openTab } = setUpTabs(kind, createStorage);
        const [first, second] = [await openTab(), await openTab()];
        await sendTexts(first, 'direct1');
        await sendTexts(second, 'a');
        void first.send('direct2');
        void second.send('direct3');
        await advanceTime();
        const expected = getTexts(await openTab());
        expect(expected.slice(0, 4)).toEqual(['direct1', 're direct1', 'a', 're a']);
        expect(expected).toHaveLength(8);
        expect([getTexts(first), getTexts(second)]).toEqual([expected, expected]);
      });

      it.each(['deleteConversation', 'clear'])('removes them at %s', async (command) => {
        const { agent, openTab } = setUpTabs(kind, createStorage);
        await sendTexts(await openTab(), 'direct1');
        const storage = createStorage();
        if (command === 'clear') void storage.clear();
        else void openConversationList(agent, { storage }).deleteConversation('c');
        await advanceTime();
        expect(getTexts(await openTab())).toEqual([]);
        expect([...localItems.values()].join()).not.toContain('direct1');
      });

      it('leaves them under the previous id at reset()', async () => {
        const { openTab, reloadTab } = setUpTabs(kind, createStorage);
        const chat = await openTab();
        await sendTexts(chat, 'direct1');
        chat.reset();
        await sendTexts(chat, 'direct2');
        expect(getTexts(await reloadTab(chat))).toEqual(['direct2', 're direct2']);
        expect(getTexts(await openTab())).toEqual(['direct1', 're direct1']);
      });

      it('adds them to a history that was rendered on a server', async () => {
        const { openTab } = setUpTabs(kind, createStorage);
        await sendTexts(await openTab(), 'direct1', 'a');
        const { state } = await openTab({ storage: undefined, live: false });
        expect(getTexts(await openTab({ state }))).toEqual(['direct1', 're direct1', 'a', 're a']);
      });
    },
  );

  describe.each(['langgraph', 'a2a', 'a2a without ListTasks', 'durable', 'text'])('%s', (kind) => {
    it('keeps a stopped reply, at the end and before a later exchange', async () => {
      const { openTab, reloadTab } = setUpTabs(kind, createStorage);
      let chat = await openTab();
      await sendAndStop(chat);
      const expected = ['user complete: half', 'assistant stopped: Half'];
      chat = await reloadTab(chat);
      expect(summarize(chat)).toEqual(expected);
      await sendTexts(chat, 'b');
      expected.push('user complete: b', 'assistant complete: re b');
      expect(summarize(await reloadTab(chat))).toEqual(expected);
    });
  });

  describe.each([
    'langgraph',
    'a2a',
    'durable',
    'runtime',
    'runtime without failed replies',
    'text',
  ])('%s', (kind) => {
    it('keeps the text of a failed reply, and what a retry makes of it', async () => {
      let runCount = 0;
      const script: Script = () =>
        runCount++ ? ['Complete'] : ['Half', { type: 'fail', message: 'Overloaded' }];
      const { openTab, reloadTab } = setUpTabs(kind, createStorage, script);
      let chat = await openTab();
      await sendTexts(chat, 'a');
      chat = await reloadTab(chat);
      expect(summarize(chat)).toEqual(['user complete: a', 'assistant failed: Half']);
      const otherTab = await openTab({ id: chat.state.id ?? undefined });
      void chat.retry();
      await advanceTime();
      const expected = summarize(chat);
      expect(expected.at(-1)).toBe('assistant complete: Complete');
      expect([summarize(otherTab), summarize(await reloadTab(chat))]).toEqual([expected, expected]);
    });
  });

  describe.each(['langgraph', 'a2a', 'runtime'])('%s', (kind) => {
    it.each([0, 2000])('doubles no reply that continues, %i ms after a close', async (delayMs) => {
      async function* script() {
        yield 'Half';
        yield await resolveAfter(1000, ' and the rest');
      }
      const { openTab } = setUpTabs(kind, createStorage, script);
      const chat = await openTab();
      await sendTexts(chat, 'a');
      chat.close();
      await advanceTime(delayMs);
      const reloaded = await openTab({ id: chat.state.id ?? undefined });
      await advanceTime(2000);
      expect(getTexts(reloaded)).toEqual(['a', 'Half and the rest']);
      expect([...localItems.values()].join()).not.toContain('Half');
    });
  });

  it('shows A2A messages after a failed load, and orders them after the next', async () => {
    const { openTab, reloadTab } = setUpTabs('a2a', createStorage);
    const getPrompts = () => getTexts(chat).filter((text) => !text.startsWith('re '));
    let chat = await openTab();
    await sendTexts(chat, 'direct1', 'a');
    isListFailing = true;
    chat = await reloadTab(chat);
    await sendTexts(chat, 'direct2');
    chat = await reloadTab(chat);
    expect(getPrompts()).toEqual(['direct1', 'direct2']);
    isListFailing = false;
    await sendTexts(chat, 'b');
    const expected = getTexts(chat);
    expect(getPrompts()).toEqual(['direct1', 'a', 'direct2', 'b']);
    expect(getTexts(await reloadTab(chat))).toEqual(expected);
  });

  it('deletes the copy of an A2A task that a later load returns unchanged', async () => {
    const { openTab } = setUpTabs('a2a', createStorage);
    isListFailing = true;
    const chat = await openTab();
    await sendAndStop(chat);
    isListFailing = false;
    await sendTexts(chat, 'direct1');
    expect(getTexts(chat)).toEqual(['half', 'Half', 'direct1', 're direct1']);
    expect([...localItems.values()].join()).not.toContain('Half');
  });

  it('keeps a stopped LangGraph reply on the branch that an edit has left', async () => {
    const { openTab, reloadTab } = setUpTabs('langgraph', createStorage);
    const chat = await openTab();
    await sendAndStop(chat);
    void chat.edit(getId(chat, 0), 'b');
    await advanceTime();
    expect(getBranchTexts(await reloadTab(chat), 0)).toEqual(['half|Half', 'b|re b']);
  });

  it('keeps a stopped LangGraph reply as the sibling of its regeneration', async () => {
    const { openTab, reloadTab } = setUpTabs('langgraph', createStorage);
    let chat = await openTab();
    await sendAndStop(chat);
    void chat.regenerate();
    await advanceTime();
    for (let count = 0; count < 2; count++) {
      chat = await reloadTab(chat);
      expect(getTexts(chat)).toEqual(['half', 're half']);
      expect(getBranchTexts(chat, 1)).toEqual(['half|Half', 'half|re half']);
    }
  });

  it('keeps a stopped LangGraph reply that follows a tool call', async () => {
    const script: Script = () =>
      concat(of({ type: 'tool', name: 'find', output: 'ok' } as const, 'Half'), NEVER);
    const { openTab, reloadTab } = setUpTabs('langgraph', createStorage, script);
    const chat = await openTab();
    await sendAndStop(chat);
    const expected = summarize(chat);
    expect(expected.at(-1)).toBe('assistant stopped: Half');
    expect(summarize(await reloadTab(chat))).toEqual(expected);
  });

  it.each(['close', 'pagehide'])(
    'shows an unfinished text reply in another tab at %s',
    async (cause) => {
      const { openTab } = setUpTabs('text', createStorage);
      const otherTab = await openTab();
      const chat = await openTab();
      await sendTexts(chat, 'half');
      await advanceTime(1000);
      expect(summarize(otherTab)).toEqual(['user complete: half']);
      if (cause === 'close') chat.close();
      else getPage().dispatchEvent(new Event('pagehide'));
      await advanceTime();
      expect(summarize(otherTab)).toEqual(['user complete: half', 'assistant interrupted: Half']);
    },
  );

  describe('text with the messages option', () => {
    const toHistory = (...texts: string[]) =>
      texts.map(
        (content) => ({ role: content.startsWith('re ') ? 'assistant' : 'user', content }) as const,
      );

    it('keeps a message that repeats a starting one', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      const messages = toHistory('a', 're a');
      await sendTexts(await openTab({ messages }), 'a', 'b');
      expect(getTexts(await openTab({ messages }))).toEqual([
        'a',
        're a',
        'a',
        're a',
        'b',
        're b',
      ]);
    });

    it('doubles no message that the next page passes', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      const firstTab = await openTab();
      await sendTexts(firstTab, 'a', 'a');
      await sendAndStop(firstTab);
      await sendTexts(firstTab, 'b');
      const messages = toHistory('a', 're a', 'a', 're a', 'half');
      await sendTexts(await openTab({ messages }), 'c');
      const expected = ['a', 're a', 'a', 're a', 'half', 'Half', 'b', 're b', 'c', 're c'];
      expect(getTexts(await openTab({ messages }))).toEqual(expected);
      expect(getTexts(firstTab)).toEqual(expected);
    });

    it('orders the messages of a page that passed all earlier ones', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      const firstTab = await openTab();
      await sendTexts(firstTab, 'a');
      const secondTab = await openTab({ messages: toHistory('a', 're a') });
      await sendTexts(secondTab, 'b');
      await sendTexts(firstTab, 'c');
      const expected = ['a', 're a', 'b', 're b', 'c', 're c'];
      const thirdTab = await openTab({ messages: toHistory(...expected) });
      expect([firstTab, secondTab, thirdTab].map(getTexts)).toEqual([expected, expected, expected]);
    });

    const ALL_TEXTS = ['a', 're a', 'b', 're b', 'c', 're c'];

    it.each([1, 2, 3, 4, 5])('doubles none of the latest %i messages', async (count) => {
      const { openTab } = setUpTabs('text', createStorage);
      await sendTexts(await openTab(), 'a', 'b', 'c');
      const chat = await openTab({ messages: toHistory(...ALL_TEXTS.slice(-count)) });
      expect(getTexts(chat)).toEqual(ALL_TEXTS);
      await sendTexts(chat, 'd');
      const expected = [...ALL_TEXTS, 'd', 're d'];
      expect(getTexts(await openTab({ messages: toHistory(...expected.slice(-count)) }))).toEqual(
        expected,
      );
      expect(getTexts(await openTab())).toEqual(expected);
    });

    it('matches a reply that the server has reformatted', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      await sendTexts(await openTab(), 'a', 'b');
      const chat = await openTab({ messages: toHistory('b', 're B') });
      expect(getTexts(chat)).toEqual(['a', 're a', 'b', 're B']);
    });

    it('puts stored messages before the later ones of another device', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      await sendTexts(await openTab({ messages: toHistory('x', 're x') }), 'a');
      const chat = await openTab({ messages: toHistory('y', 're y') });
      expect(getTexts(chat)).toEqual(['a', 're a', 'y', 're y']);
    });

    it('keeps the position of a turn that the server has not saved', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      const firstTab = await openTab({ messages: toHistory('x', 're x', 'y', 're y') });
      await sendAndStop(firstTab);
      await sendTexts(firstTab, 'b');
      const chat = await openTab({ messages: toHistory('y', 're y', 'b', 're b') });
      expect(getTexts(chat)).toEqual(['y', 're y', 'half', 'Half', 'b', 're b']);
    });

    it('keeps a greeting first that a reply repeats', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      const messages = toHistory('re a');
      await sendTexts(await openTab({ messages }), 'a');
      expect(getTexts(await openTab({ messages }))).toEqual(['re a', 'a', 're a']);
    });

    it.each([2, 3])('ignores whitespace in matching the latest %i messages', async (count) => {
      let runCount = 0;
      const { openTab } = setUpTabs('text', createStorage, () => [`re ${runCount++}\n`]);
      await sendTexts(await openTab(), 'yes', 'yes ', 'yes');
      const expected = ['yes', 're 0', 'yes', 're 1', 'yes', 're 2'];
      const chat = await openTab({ messages: toHistory(...expected.slice(-count)) });
      expect(getTexts(chat).map((text) => text.trim())).toEqual(expected);
    });

    it('matches a reply that follows a system message', async () => {
      const { openTab } = setUpTabs('text', createStorage);
      await sendTexts(await openTab(), 'a');
      const systemMessage = { role: 'system', content: 'Agent changed' } as const;
      const messages = [...toHistory('a'), systemMessage, ...toHistory('re a')];
      expect(getTexts(await openTab({ messages }))).toEqual(['a', 'Agent changed', 're a']);
    });

    it.each([
      ['a', ['x', 're x']],
      ['b', ['x', 're x']],
      ['a', []],
    ])('appends the message "%s" of a live tab that has the messages %j', async (text, texts) => {
      const { openTab } = setUpTabs('text', createStorage);
      const chat = await openTab({ messages: toHistory('a', 're 0') });
      await sendTexts(await openTab({ messages: toHistory(...texts) }), text, 'c');
      expect(getTexts(chat)).toEqual(['a', 're 0', text, `re ${text}`, 'c', 're c']);
    });

    it('shows each known exchange once and in order, for any latest part', async () => {
      const pageArbitrary = fc.record({
        otherDeviceTexts: fc.array(fc.constantFrom('p', 'q'), { maxLength: 2 }),
        exchangeCount: fc.nat(4),
        texts: fc.array(fc.constantFrom('yes', 'no'), { maxLength: 3 }),
      });
      let runCount = 0;
      await fc.assert(
        fc.asyncProperty(fc.array(pageArbitrary, { minLength: 2, maxLength: 4 }), async (pages) => {
          const id = `run${runCount++}`;
          const history: string[][] = [];
          const sentExchanges = new Set<string[]>();
          const addExchange = (text: string) => {
            history.push([text, `re ${history.length}`]);
            return history.at(-1)!;
          };
          const { openTab } = setUpTabs('text', createStorage, ({ text }) => {
            sentExchanges.add(addExchange(text));
            return history.at(-1)!.slice(1);
          });
          for (const { otherDeviceTexts, exchangeCount, texts } of pages) {
            for (const text of otherDeviceTexts) addExchange(text);
            const latest = history.slice(Math.max(0, history.length - exchangeCount));
            const chat = await openTab({ id, messages: toHistory(...latest.flat()) });
            await sendTexts(chat, ...texts);
            const known = history.filter(
              (item) => sentExchanges.has(item) || latest.includes(item),
            );
            expect(getTexts(chat)).toEqual(known.flat());
            chat.close();
          }
        }),
        { seed: 24, numRuns: 25 },
      );
    });
  });

  it('shows a text reply as interrupted after a crash', async () => {
    const { openTab } = setUpTabs('text', createStorage);
    await sendTexts(await openTab(), 'half');
    await advanceTime(1000);
    expect(summarize(await openTab())).toEqual([
      'user complete: half',
      'assistant interrupted: Half',
    ]);
  });
});

it('merges the messages of two tabs that receive no changes', async () => {
  const store = createMemoryStore();
  const { openTab } = setUpTabs('a2a', () => persist(store));
  const [first, second] = [await openTab(), await openTab()];
  await sendTexts(first, 'direct1');
  await sendTexts(second, 'direct2');
  expect(getTexts(await openTab())).toEqual(['direct1', 're direct1', 'direct2', 're direct2']);
});

it.each(['a2a', 'langgraph', 'runtime'])('stores no text that %s has', async (kind) => {
  const items = new Map<string, string>();
  const { openTab } = setUpTabs(kind, () => persist(createMemoryStore(items)));
  await sendTexts(await openTab(), 'secret');
  expect([...items.values()].join()).not.toContain('secret');
});

it('reads no earlier message to save a turn', async () => {
  const isLocalMessage = jest.fn<boolean, [Message]>(() => false);
  const agent = defineAgent({
    history: 'server',
    isLocalMessage,
    load: () => EMPTY,
    run: () => of({ type: 'done' }),
    reduce: (_event, draft) => draft.settle({ status: 'complete' }),
  });
  const messages = [{ role: 'user', content: 'a' } as const];
  const chat = openConversation(agent, { id: 'c', messages, storage: persist(localStorage) });
  await sendTexts(chat, 'b');
  isLocalMessage.mockClear();
  await sendTexts(chat, 'c');
  expect(new Set(isLocalMessage.mock.calls.map(([message]) => textOf(message)))).toEqual(
    new Set(['c']),
  );
});
