/* Measures the same short and long replies through each core API. */
import { firstValueFrom, lastValueFrom, retry } from 'rxjs';
import {
  collect,
  ofType,
  openConversation,
  persist,
  reduceToState,
  selectTextDeltas,
  textOf,
  toAsyncIterable,
} from 'turnstream';
import { aiSdk, type AiSdkAgent } from 'turnstream/ai-sdk';
import { createMemoryStore } from './memory-store.ts';
import { runConversation } from './protocols/run-conversation.ts';
import { printApiResults, measureApis } from './measure-apis.ts';
import { ENDPOINT, type ClientRunner, type Fixture } from './fixture.ts';

const REQUEST = { messages: [{ role: 'user', content: 'Hi' }] } as const;
const createAgent = ({ fetch }: Fixture): AiSdkAgent => aiSdk({ endpoint: ENDPOINT, fetch });

const APIS: Readonly<Record<string, ClientRunner>> = {
  async Observable(fixture) {
    let text = '';
    await createAgent(fixture)
      .turn(REQUEST)
      .pipe(ofType('text-delta'))
      .forEach(({ delta }) => void (text += delta));
    return text;
  },
  async '`collect`'(fixture) {
    const agent = createAgent(fixture);
    return (await firstValueFrom(agent.turn(REQUEST).pipe(collect(agent)))).text;
  },
  async '`selectTextDeltas`'(fixture) {
    const agent = createAgent(fixture);
    let text = '';
    await agent
      .turn(REQUEST)
      .pipe(selectTextDeltas(agent))
      .forEach((delta) => void (text += delta));
    return text;
  },
  async '`reduceToState`'(fixture) {
    const agent = createAgent(fixture);
    return textOf((await lastValueFrom(agent.turn(REQUEST).pipe(reduceToState(agent)))).messages);
  },
  async '`for await` on a stream'(fixture) {
    let text = '';
    for await (const event of toAsyncIterable(createAgent(fixture).turn(REQUEST))) {
      if (event.type === 'text-delta') text += event.delta;
    }
    return text;
  },
  conversation: (fixture) => runConversation(createAgent(fixture), fixture),
  async '`for await` on a turn'(fixture) {
    let text = '';
    for await (const event of openConversation(createAgent(fixture)).send('Hi')) {
      if (event.type === 'text-delta') text += event.delta;
    }
    return text;
  },
  async 'conversation with middleware'(fixture) {
    const chat = openConversation(createAgent(fixture), {
      middleware: (request, next) => next(request).pipe(retry(1)),
    });
    chat.state$.subscribe();
    return (await chat.send('Hi').finally(() => chat.close())).text;
  },
  async 'conversation with `persist`'(fixture) {
    const chat = openConversation(createAgent(fixture), { storage: persist(createMemoryStore()) });
    return (await chat.send('Hi').finally(() => chat.close())).text;
  },
};

printApiResults('API overhead', await measureApis(APIS));
