import {
  NEVER,
  Subject,
  concat,
  filter,
  firstValueFrom,
  interval,
  takeUntil,
  concatMap,
  lastValueFrom,
  retry,
  tap,
  toArray,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import {
  collect,
  collectObject,
  reconnect,
  selectPartialObject,
  selectTextDeltas,
  selectToolCalls,
  throwOnAgentError,
  type Agent,
  type AgentEvent,
  type ConnectionOptions,
} from 'turnstream';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { openAICompatible } from 'turnstream/bridge';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent, type FaultyServer, type Script, type Step } from 'turnstream/testing';
import { z } from 'zod';

const messages = [{ role: 'user', content: 'Hi' }] as const;
const onRetry = jest.fn();

type CreateTurn = (options: ConnectionOptions) => [Agent, Observable<AgentEvent>];

function defineTurn<SomeAgent extends Agent>(
  createAgent: (options: ConnectionOptions) => SomeAgent,
  startTurn: (agent: SomeAgent) => Observable<AgentEvent>,
): CreateTurn {
  return (options) => {
    const agent = createAgent(options);
    return [agent, startTurn(agent)];
  };
}

const resume = () => reconnect<AgentEvent>({ initialDelayMs: 1, onRetry });

const TURN_FACTORIES: Record<string, CreateTurn> = {
  ndjson: defineTurn(ndjson, (agent) => agent.turn(messages)),
  openai: defineTurn(openAICompatible, (agent) => agent.turn(messages)),
  durable: defineTurn(durable, (agent) => agent.turn('c', 'Hi').pipe(resume())),
  runtime: defineTurn(runtime, (agent) =>
    agent
      .createConversation({})
      .pipe(
        concatMap(({ conversationRef }) =>
          agent.streamMessage({ conversationRef, content: 'Hi' }).pipe(resume()),
        ),
      ),
  ),
  'ag-ui': defineTurn(
    (options) => agUi({ ...options, resume: 'repost' }),
    (agent) => agent.turn({ messages }).pipe(resume()),
  ),
  'ai-sdk': defineTurn(
    (options) => aiSdk({ ...options, resume: true }),
    (agent) => agent.turn({ messages }).pipe(resume()),
  ),
};

/** @param disconnectIndex - The index of the event after which the open streams are closed. */
function runTurn<T>(
  protocol: string,
  server: FaultyServer,
  createOperator: (agent: Agent) => OperatorFunction<AgentEvent, T>,
  disconnectIndex = -1,
): Promise<T[]> {
  const createTurn = TURN_FACTORIES[protocol] as CreateTurn;
  const [agent, turn$] = createTurn({ endpoint: `/${protocol}`, fetch: server });
  let eventCount = 0;
  const disconnect = (): void => void (eventCount++ === disconnectIndex && server.drop());
  return lastValueFrom(turn$.pipe(tap(disconnect), createOperator(agent), toArray()));
}

const schema = z.object({ city: z.string(), days: z.array(z.number()) });
const value = { city: 'Paris', days: [1, 2] };
const jsonDeltas = ['{"city"', ':"Pa', 'ris",', '"days":[1', ',2]}'];
const SELECTORS: Record<string, (agent: Agent) => OperatorFunction<AgentEvent, unknown>> = {
  selectTextDeltas,
  selectToolCalls,
  selectPartialObject,
  collectObject: (agent) => collectObject(agent, schema),
};

describe.each(Object.keys(TURN_FACTORIES))('%s', (protocol) => {
  it('emits the deltas, the partial values and the object', async () => {
    const server = scriptedAgent({ script: () => jsonDeltas, delayMs: 1 });
    expect(await runTurn(protocol, server, selectTextDeltas)).toEqual(jsonDeltas);
    // On durable, this turn follows the previous one in the same conversation.
    expect(await runTurn(protocol, server, selectTextDeltas)).toEqual(jsonDeltas);
    expect((await runTurn(protocol, server, selectPartialObject)).at(-1)).toEqual(value);
    expect(await runTurn(protocol, server, (agent) => collectObject(agent, schema))).toEqual([
      value,
    ]);
  });

  it('emits a tool call', async () => {
    const server = scriptedAgent({
      script: () => [{ type: protocol === 'openai' ? 'call' : 'tool', name: 'search', input: {} }],
    });
    const calls = await runTurn(protocol, server, selectToolCalls);
    expect(calls.length).toBeGreaterThan(1);
    expect(new Set(calls.map(({ id, name }) => id + name)).size).toBe(1);
  });

  it.each(Object.entries({ ...SELECTORS, throwOnAgentError }))(
    '%s fails when the agent does',
    async (_name, createOperator) => {
      const server = scriptedAgent({
        script: () => ['{', { type: 'fail', message: 'Overloaded.' }],
      });
      await expect(runTurn<unknown>(protocol, server, createOperator)).rejects.toMatchObject({
        message: 'Overloaded.',
        partial: { text: '{' },
      });
    },
  );

  it('throwOnAgentError lets retry start another turn', async () => {
    let turnCount = 0;
    const server = scriptedAgent({
      script: () => (turnCount++ ? ['Hello'] : [{ type: 'fail', message: 'Overloaded.' }]),
    });
    const replies = await runTurn(
      protocol,
      server,
      (agent) => (events$) => events$.pipe(throwOnAgentError(agent), retry(1), collect(agent)),
    );
    expect(replies).toMatchObject([{ text: 'Hello' }]);
  });
});

describe.each(['durable', 'runtime', 'ag-ui', 'ai-sdk'])('%s after a disconnect', (protocol) => {
  const steps: (Step | string)[] = [
    'Checking.',
    { type: 'tool', name: 'search', input: { query: 'x' }, output: 1 },
    ...jsonDeltas,
  ];

  it.each([2, 3, 4, 5, 6, 7])('at event %i repeats nothing', async (index) => {
    const runWithDisconnect = async <T>(
      createOperator: (agent: Agent) => OperatorFunction<AgentEvent, T>,
    ) => {
      const end$ = new Subject<void>();
      // The reply stays open until the client has reconnected.
      const script: Script = () => concat(steps, NEVER.pipe(takeUntil(end$)));
      const server = scriptedAgent({ script, delayMs: 1 });
      const values = runTurn(protocol, server, createOperator, index);
      const isResumed = () => onRetry.mock.calls.length > 0 && server.openStreams > 0;
      onRetry.mockClear();
      await firstValueFrom(interval(1).pipe(filter(isResumed)));
      end$.next();
      return values;
    };
    const deltas = await runWithDisconnect(selectTextDeltas);
    const calls = await runWithDisconnect(selectToolCalls);
    const partialValues = await runWithDisconnect(selectPartialObject);

    expect(deltas.join('')).toBe(`Checking.\n\n${jsonDeltas.join('')}`);
    const serializedCalls = calls.map((call) => JSON.stringify(call));
    expect(serializedCalls).toEqual([...new Set(serializedCalls)]);
    expect(calls.at(-1)?.status).toBe('success');
    const lengths = partialValues.map((partial) => JSON.stringify(partial).length);
    expect(lengths).toEqual([...new Set(lengths)].sort((a, b) => a - b));
    expect(partialValues.at(-1)).toEqual(value);
  });
});

it('durable emits nothing of the previous turn if a send is rejected', async () => {
  const server = scriptedAgent();
  const agent = durable({ endpoint: '/durable', fetch: server });
  await lastValueFrom(agent.turn('c', 'First'));
  server.refuse(400, { method: 'POST' });
  const onDelta = jest.fn();
  const deltas$ = agent.turn('c', 'Second').pipe(selectTextDeltas(agent));
  await expect(deltas$.forEach(onDelta)).rejects.toMatchObject({ status: 400 });
  expect(onDelta).not.toHaveBeenCalled();
});
