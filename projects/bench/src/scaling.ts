/* Measures how the duration of each workload scales with a 10× larger input. */
import { first, firstValueFrom } from 'rxjs';
import { openConversation, persist, type Agent } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { durable } from 'turnstream/durable';
import { scriptedAgent } from 'turnstream/testing';
import { createLocalAgent } from './local-agent.ts';
import { measureMedians } from './measure.ts';
import { createMemoryStore } from './memory-store.ts';
import { protocol } from './protocols/ai-sdk.ts';
import { runConversation } from './protocols/run-conversation.ts';
import { protocol as durableProtocol } from './protocols/durable.ts';
import { formatMs, printHeader, printRow, formatRatio } from './table.ts';
import { ENDPOINT, createFixture, type Fixture, type Protocol } from './fixture.ts';
import { createDeltas } from './workloads.ts';

const createAgent = ({ fetch }: Fixture): Agent => aiSdk({ endpoint: ENDPOINT, fetch });

/** Serves the history in pages, with a message's index as the cursor. */
const pagedDurableProtocol: Protocol = {
  ...durableProtocol,
  getJsonResponse(url, fixture) {
    const snapshot = durableProtocol.getJsonResponse?.(url, fixture) as { messages: unknown[] };
    const query = new URL(url).searchParams;
    const end = Number(query.get('before') ?? snapshot.messages.length);
    const start = end - Number(query.get('limit'));
    return {
      ...snapshot,
      ...(query.has('before') && { settlements: undefined }),
      messages: snapshot.messages.slice(start, end),
      before: start ? `${start}` : null,
    };
  },
};

/** Creates a job with `size` items. The job returns the number of items that it processed. */
type JobFactory = (size: number) => () => Promise<number>;

function createTurnsJob(history: 'client' | 'server'): JobFactory {
  return (size) => async () => {
    const chat = openConversation(createLocalAgent(history));
    chat.state$.subscribe();
    for (let index = 0; index < size; index++) await chat.send('Hi');
    chat.close();
    return chat.state.messages.length / 2;
  };
}

const WORKLOADS: Readonly<Record<string, [baseSize: number, createJob: JobFactory]>> = {
  'history length, with a reply of 500 deltas': [
    1000,
    (size) => {
      const fixture = createFixture(protocol, { deltas: createDeltas(500), historyLength: size });
      return async () => ((await runConversation(createAgent(fixture), fixture)) ? size : 0);
    },
  ],
  'history length, saved and reopened with `persist`': [
    1000,
    (size) => {
      const fixture = createFixture(protocol, {
        deltas: createDeltas(50),
        historyLength: size - 2,
      });
      return async () => {
        const options = { id: 'c', storage: persist(createMemoryStore()) };
        const chat = openConversation(createAgent(fixture), {
          ...options,
          messages: fixture.history,
        });
        await chat.send('Hi');
        chat.close();
        const reopenedChat = openConversation(createAgent(fixture), options);
        reopenedChat.close();
        return reopenedChat.state.messages.length;
      };
    },
  ],
  'short messages in a durable log': [
    1000,
    (size) => {
      const deltas = createDeltas(size);
      const fixture = createFixture(durableProtocol, { deltas, turnCount: size / 2 }, 16_384);
      return async () =>
        (await durableProtocol.turnstream(fixture)) === deltas.join('') ? size : 0;
    },
  ],
  'turns in one conversation, with a server history': [200, createTurnsJob('server')],
  'turns in one conversation, with a client history': [200, createTurnsJob('client')],
  'branches of one reply': [
    100,
    (size) => async () => {
      const chat = openConversation(createLocalAgent('client'));
      chat.state$.subscribe();
      await chat.send('Hi');
      for (let index = 1; index < size; index++) await chat.regenerate();
      chat.close();
      return chat.state.messages[1]?.branch?.count ?? 0;
    },
  ],
  'durable sends that wait at the same time': [
    50,
    (size) => async () => {
      const chat = openConversation(durable({ endpoint: '/durable', fetch: scriptedAgent() }));
      chat.state$.subscribe();
      await Promise.all(Array.from({ length: size }, (_, index) => chat.send(`Hi ${index}`)));
      chat.close();
      return chat.state.messages.length / 2;
    },
  ],
  'messages of a durable log, in pages of 50': [
    1000,
    (size) => {
      const fixture = createFixture(pagedDurableProtocol, { deltas: [], historyLength: size });
      return async () => {
        const chat = openConversation(
          durable({ endpoint: ENDPOINT, fetch: fixture.fetch, pageSize: 50 }),
          { id: 'c', live: false },
        );
        await firstValueFrom(chat.state$.pipe(first(({ hasOlder }) => hasOlder)));
        chat.state$.subscribe();
        while (chat.state.hasOlder) await chat.loadOlder();
        chat.close();
        return chat.state.messages.length;
      };
    },
  ],
  'concurrent conversations': [
    50,
    (size) => {
      const fixture = createFixture(protocol, { deltas: createDeltas(200) });
      return async () =>
        (
          await Promise.all(
            Array.from({ length: size }, () => runConversation(createAgent(fixture), fixture)),
          )
        ).filter(Boolean).length;
    },
  ],
};

printHeader('Scaling', 'Workload', 'Size', 'Time, ms', 'Time at 10× size, ms', 'Ratio');
for (const [name, [size, createJob]] of Object.entries(WORKLOADS)) {
  const createCheckedJob = (expectedCount: number): (() => Promise<string>) => {
    const runJob = createJob(expectedCount);
    return async () => ((await runJob()) === expectedCount ? 'complete' : 'incomplete');
  };
  const { small = NaN, large = NaN } = await measureMedians(
    { small: createCheckedJob(size), large: createCheckedJob(size * 10) },
    'complete',
  );
  printRow(name, size, formatMs(small), formatMs(large), formatRatio(large / small));
}
