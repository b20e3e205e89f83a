import {
  openConversation,
  persist,
  textOf,
  type Conversation,
  type ConversationOptions,
  type KeyValueStore,
  type Message,
} from 'turnstream';
import { scriptedAgent, type FaultyServer, type Script } from 'turnstream/testing';
import { createMemoryStore } from '../helpers';
import { AGENTS } from '../protocols';

export const CLIENT_PROTOCOLS = ['ai-sdk', 'ag-ui', 'openai', 'openai-responses'];
export const APPROVAL_PROTOCOLS = ['ai-sdk', 'ag-ui', 'openai-responses'];
export const advanceTime = (ms = 100) => jest.advanceTimersByTimeAsync(ms);
export const getTexts = (chat: Conversation) =>
  chat.state.messages.map((message) => textOf(message));
export const cloneJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;
export const resolveAfter = <T>(ms: number, value: T) =>
  new Promise<T>((resolve) => setTimeout(() => resolve(value), ms));

export function createAsyncStore(store: KeyValueStore): KeyValueStore {
  return {
    getItem: (key) => resolveAfter(5, key).then(() => store.getItem(key)),
    setItem: (key, value) => resolveAfter(5, key).then(() => store.setItem(key, value)),
    removeItem: (key) => resolveAfter(5, key).then(() => store.removeItem(key)),
  };
}

/** Replies `reply 1`, `reply 2`, and so on. */
export function createCountingScript(): Script {
  let replyCount = 0;
  return () => [`reply ${++replyCount}`];
}

export function createBookingScript(onBooked: () => void = () => undefined): Script {
  return ({ text, results: [result] }) => {
    if (text !== 'book') return [`re ${text}`];
    if (!result) {
      return [{ type: 'approval', name: 'book', title: 'Book?', input: {}, output: 'ok' }];
    }
    if (result.type === 'approval' && result.approved) onBooked();
    return ['done'];
  };
}

/** Each `openPage` call is a page load, or another tab, on the same server and store. */
export function setUp(
  protocol: string,
  script: Script = ({ text }) => [`re ${text}`],
  server: FaultyServer = scriptedAgent({ script }),
) {
  const store = createMemoryStore();
  const agent = AGENTS[protocol]!({ endpoint: `http://agent.test/${protocol}`, fetch: server });
  const openNow = (options: ConversationOptions = {}): Conversation =>
    openConversation(agent, {
      id: protocol === 'runtime' ? undefined : 'c',
      storage: persist(store),
      reconnect: false,
      ...options,
    });
  const openPage = async (options?: ConversationOptions) => {
    const chat = openNow(options);
    await advanceTime();
    return chat;
  };
  const reloadPage = (chat: Conversation, options?: ConversationOptions) => {
    chat.close();
    return openPage({ id: chat.state.id ?? undefined, ...options });
  };
  return { server, store, openNow, openPage, reloadPage };
}

export async function sendTexts(chat: Conversation, ...texts: string[]): Promise<void> {
  for (const text of texts) {
    void chat.send(text);
    await advanceTime();
  }
}

export async function approveRequest(chat: Conversation, approved = true): Promise<void> {
  void chat.respond(chat.state.requests[0]?.id ?? '', { approved });
  await advanceTime();
}

/** The app's own database, which holds the active path at the last `save`. */
export function createDatabase(delayMs = 10) {
  let rows: readonly Message[] = [];
  return {
    save: (chat: Conversation) =>
      void (rows = cloneJson(chat.state.messages).map((message) => ({
        ...message,
        status: 'complete',
      }))),
    loadMessages: () => resolveAfter(delayMs, cloneJson(rows)),
  };
}

export function getBranchTexts(chat: Conversation, messageIndex: number): string[] {
  const count = chat.state.messages[messageIndex]?.branch?.count ?? 1;
  return Array.from({ length: count }, (_, index) => {
    chat.selectBranch(chat.state.messages[messageIndex]!.id, index);
    return getTexts(chat).join('|');
  });
}
