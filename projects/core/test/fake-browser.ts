import 'fake-indexeddb/auto';
import { IDBFactory } from 'fake-indexeddb';
import { createIndexedDbStorage, persist, type ConversationStorage } from 'turnstream';

/** Each call stands for one tab's storage. */
export const STORAGES: Record<string, () => ConversationStorage> = {
  IndexedDB: () => createIndexedDbStorage(),
  localStorage: () => persist(localStorage),
};

const LATENCY_MS = 1;

/**
 * Replaces what the tabs of one origin share with empty fakes, which run on Jest's fake timers.
 *
 * @returns The items of `localStorage`.
 */
export function installFakeBrowser(items = new Map<string, string>()): Map<string, string> {
  const channels = new Set<FakeBroadcastChannel>();
  class FakeBroadcastChannel {
    onmessage: ((event: { data: unknown }) => void) | undefined;

    constructor(readonly name: string) {
      channels.add(this);
    }

    postMessage(data: unknown): void {
      for (const channel of channels) {
        if (channel === this || channel.name !== this.name) continue;
        setTimeout(() => channels.has(channel) && channel.onmessage?.({ data }), LATENCY_MS);
      }
    }

    close(): void {
      channels.delete(this);
    }
  }

  items.clear();
  const localStorage = {
    getItem: (key: string) => items.get(key) ?? null,
    removeItem: (key: string) => items.delete(key),
    setItem: (key: string, value: string) => items.set(key, value),
  };
  const document = Object.assign(new EventTarget(), { visibilityState: 'visible' });
  const globals = {
    BroadcastChannel: FakeBroadcastChannel,
    indexedDB: new IDBFactory(),
    localStorage,
    document,
  };
  for (const [name, value] of Object.entries(globals)) {
    Object.defineProperty(globalThis, name, { value, configurable: true });
  }
  return items;
}

/** Gives each test of a file fake timers and a fake browser. Returns the items of `localStorage`. */
export function useFakeBrowser(): Map<string, string> {
  const items = new Map<string, string>();
  beforeEach(() => {
    jest.useFakeTimers();
    installFakeBrowser(items);
  });
  afterEach(() => {
    jest.restoreAllMocks();
    jest.clearAllTimers();
    jest.useRealTimers();
  });
  return items;
}

/** Gives each test of a file its own target for page events, such as `pagehide`. */
export function useFakePage(): () => EventTarget {
  let page: EventTarget;
  beforeEach(() => {
    page = new EventTarget();
    Object.assign(globalThis, {
      addEventListener: page.addEventListener.bind(page),
      removeEventListener: page.removeEventListener.bind(page),
    });
  });
  return () => page;
}
