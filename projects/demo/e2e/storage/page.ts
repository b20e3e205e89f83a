/* The script of a page without a UI. Its query selects the protocol, the storage and the conversation. */
import { openDB } from 'idb';
import {
  createIndexedDbStorage,
  defineTool,
  openConversation,
  persist,
  textOf,
  toolbox,
  type Agent,
  type ConversationStorage,
} from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { durable } from 'turnstream/durable';

const query = new URLSearchParams(location.search);
const agent: Agent =
  query.get('protocol') === 'durable'
    ? durable({ endpoint: '/durable' })
    : aiSdk({ endpoint: '/ai-sdk' });
const storage = createStorage(query.get('storage'));
const slowTool = defineTool({
  name: 'slow',
  description: 'Takes a second.',
  execute: () => fetch('/slow-tool').then((response) => response.text()),
});
const chat = openConversation(agent, {
  id: query.has('new') ? undefined : (query.get('id') ?? 'c'),
  storage,
  tools: toolbox([slowTool]),
});

const app = {
  chat,
  storage,
  getTexts: (): string[] => chat.state.messages.map((message) => textOf(message)),
};
Object.assign(window, { app });

function createStorage(name: string | null): ConversationStorage {
  if (name === 'IndexedDB') return createIndexedDbStorage();
  if (name === 'localStorage') return persist(() => localStorage);
  const database = openDB('app', 1, {
    upgrade: (created) => void created.createObjectStore('items'),
  });
  return persist({
    getItem: async (key) => (await database).get('items', key) as Promise<string | undefined>,
    setItem: async (key, value) => (await database).put('items', value, key),
    removeItem: async (key) => (await database).delete('items', key),
  });
}

export type App = typeof app;
