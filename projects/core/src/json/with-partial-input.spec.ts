import { Subject, firstValueFrom, first, toArray } from 'rxjs';
import {
  getToolCalls,
  openConversation,
  persist,
  selectToolCalls,
  withPartialInput,
  type Agent,
} from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { scriptedAgent, type Step } from 'turnstream/testing';
import { AGENTS } from '../../test/protocols';

const name = 'send_email';
const input = { to: 'Ada', body: 'Hello' };

it.each(['openai', 'ag-ui', 'ai-sdk'])('%s: fills in, and is never stored', async (protocol) => {
  const steps$ = new Subject<Step>();
  const fetch = scriptedAgent({ script: () => steps$ });
  const entries = new Map<string, string>();
  const storedValues: string[] = [];
  const storage = persist({
    getItem: (key) => entries.get(key) ?? null,
    setItem: (key, value) => void (entries.set(key, value), storedValues.push(value)),
    removeItem: (key) => void entries.delete(key),
  });
  const agent = withPartialInput(AGENTS[protocol]?.({ endpoint: `/${protocol}` }) as Agent);
  const chat = openConversation(agent.with({ fetch }), { id: 'c', storage });
  const sendDelta = async (delta: string) => {
    const state$ = chat.state$.pipe(
      first(({ messages }) => !!getToolCalls(messages)[0]?.inputText?.endsWith(delta)),
    );
    steps$.next({ type: 'arguments', name, delta });
    return getToolCalls((await firstValueFrom(state$)).messages)[0];
  };

  void chat.send('Hi').catch(() => undefined);
  while (!steps$.observed) await new Promise(setImmediate);
  const calls = [await sendDelta('{"to":"A'), await sendDelta('da","body":"He')];
  expect(calls.map((call) => call?.partialInput)).toEqual([{ to: 'A' }, { to: 'Ada', body: 'He' }]);
  expect(calls[1]).not.toHaveProperty('input');
  expect(structuredClone(calls[1])).not.toHaveProperty('partialInput');

  chat.close();
  await new Promise(setImmediate);
  expect(storedValues.join()).toContain(name);
  expect(storedValues.join()).not.toContain('partialInput');
});

it('reaches selectToolCalls until the input is complete', async () => {
  const script = (): Step[] => [
    { type: 'arguments', name, delta: '{"to":"A' },
    { type: 'call', name, input },
  ];
  const agent = withPartialInput(aiSdk({ endpoint: '/ai-sdk', fetch: scriptedAgent({ script }) }));
  const turn$ = agent.turn({ messages: [{ role: 'user', content: 'Hi' }] });
  const calls = await firstValueFrom(turn$.pipe(selectToolCalls(agent), toArray()));
  expect(calls.map((call) => [call.partialInput, call.input])).toEqual([
    [undefined, undefined],
    [{ to: 'A' }, undefined],
    [input, undefined],
    [undefined, input],
    [undefined, input],
  ]);
});
