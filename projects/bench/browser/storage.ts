import {
  ApplicationRef,
  Component,
  createComponent,
  type EnvironmentInjector,
} from '@angular/core';
import { animationFrames, delay, filter, firstValueFrom } from 'rxjs';
import {
  createIndexedDbStorage,
  openConversation,
  openConversationList,
  persist,
  type ConversationStorage,
} from 'turnstream';
import { injectConversation } from 'turnstream/angular';
import { TsChat } from 'turnstream/ui';
import { createLocalAgent } from '../src/local-agent';
import { createDeltas } from '../src/workloads';

const TURN_COUNT = 31;
const STORAGES = {
  none: () => undefined,
  IndexedDB: () => createIndexedDbStorage(),
  localStorage: () => persist(localStorage),
};
export type StorageName = keyof typeof STORAGES;

const agent = createLocalAgent('client');

@Component({
  selector: 'bench-stored',
  imports: [TsChat],
  template: `<ts-chat [chat]="chat" style="height: 100vh" />`,
})
class StoredChat {
  readonly chat = injectConversation({ agent, id: 'c0', storage: createIndexedDbStorage() });
}

/**
 * Returns the duration of each turn, from the send until it has been written, in ms.
 *
 * @param hasSecondTab - Opens the conversation on a second storage too, which acts as another tab.
 */
export async function measureTurns(
  name: StorageName,
  historyLength: number,
  hasSecondTab: boolean,
): Promise<number[]> {
  const storage = STORAGES[name]();
  const chat = openConversation(agent, { id: 'c', storage });
  chat.state$.subscribe();
  chat.appendMessages(createHistory(historyLength));
  await chat.send('Hi');
  if (hasSecondTab) {
    const secondStorage = STORAGES[name]();
    openConversation(agent, { id: 'c', storage: secondStorage }).state$.subscribe();
    await waitForWrites(secondStorage);
  }
  const durations: number[] = [];
  for (let index = 0; index < TURN_COUNT; index++) {
    await waitForWrites(storage);
    const startTime = performance.now();
    await chat.send('Hi');
    await waitForWrites(storage);
    durations.push(performance.now() - startTime);
  }
  chat.close();
  const reopenedChat = openConversation(agent, { id: 'c', storage });
  await waitForWrites(storage);
  const { messages, error } = reopenedChat.state;
  if (storage && messages.length !== historyLength + (TURN_COUNT + 1) * 2) {
    throw new Error(`${name} kept ${messages.length} messages: ${error?.message ?? 'no error'}`);
  }
  return durations;
}

export async function storeConversations(count: number, historyLength: number): Promise<void> {
  const storage = createIndexedDbStorage();
  for (let index = 0; index < count; index++) {
    const chat = openConversation(agent, { id: `c${index}`, storage });
    chat.appendMessages(createHistory(historyLength));
    await firstValueFrom(chat.state$.pipe(filter(({ messages }) => messages.length > 0)));
    await waitForWrites(storage);
    chat.close();
  }
  await waitForWrites(storage);
}

/** Returns the time from creating `<ts-chat>` until it has painted the first stored conversation. */
export async function measureFirstPaint(environmentInjector: EnvironmentInjector): Promise<number> {
  const startTime = performance.now();
  const hostElement = document.body.appendChild(document.createElement('div'));
  const { hostView } = createComponent(StoredChat, { environmentInjector, hostElement });
  environmentInjector.get(ApplicationRef).attachView(hostView);
  await firstValueFrom(
    animationFrames().pipe(
      filter(() => !!hostElement.querySelector('ts-message')),
      // A task that follows the frame runs after its paint.
      delay(0),
    ),
  );
  return performance.now() - startTime;
}

/** Opens the list on a new connection, and counts the requests for message records. */
export async function measureList(
  count: number,
): Promise<{ durationMs: number; messageReadCount: number }> {
  let messageReadCount = 0;
  for (const method of ['get', 'getAll', 'openCursor'] as const) {
    const read: (...parameters: never[]) => unknown = Reflect.get(IDBObjectStore.prototype, method);
    Reflect.set(IDBObjectStore.prototype, method, function (this: IDBObjectStore, ...query: []) {
      if (this.name !== 'attributes') messageReadCount++;
      return read.apply(this, query);
    });
  }
  const startTime = performance.now();
  const list = openConversationList(agent, { storage: createIndexedDbStorage(), pageSize: count });
  const { items } = await firstValueFrom(list.state$.pipe(filter(({ loading }) => !loading)));
  if (items.length !== count) throw new Error(`The list has ${items.length} of ${count} items.`);
  return { durationMs: performance.now() - startTime, messageReadCount };
}

function createHistory(length: number): { role: 'user' | 'assistant'; content: string }[] {
  const content = createDeltas(20).join('');
  return Array.from({ length }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content,
  }));
}

/** A storage runs its jobs in order, so a read of another agent's empty list ends after every write. */
async function waitForWrites(storage: ConversationStorage | undefined): Promise<void> {
  const connection = { ...agent.connection, endpoint: '/unused' };
  if (storage) await firstValueFrom(storage.getCatalog({ connection }).entries$);
}
