import * as fc from 'fast-check';
import { BehaviorSubject, NEVER, concat, of } from 'rxjs';
import { withFaults, type Script, type Step } from 'turnstream/testing';
import { getRejection, waitUntil } from '../../../test/helpers';
import { createPlay } from '../../testing/script';
import { getValidationError } from '../../testing/servers/openai-request';
import { openAiServer } from '../../testing/servers/openai-server';
import {
  createAgentBridge,
  createWebMCPSource,
  defineTool,
  openAICompatible,
  type AgentBridgeOptions,
  type BridgeState,
} from './index';

const createCallStep = (name: string, input = {}): Step => ({ type: 'call', name, input });
const removeTool = defineTool({
  name: 'remove',
  title: 'Remove',
  description: 'Removes.',
  execute: () => ({ n: 1 }),
});
const removalScript: Script = ({ results }) =>
  results.length ? ['Done'] : ['Sure', createCallStep('remove', { id: 7 })];

function setUpBridge(script: Script, options: Partial<Omit<AgentBridgeOptions, 'model'>> = {}) {
  const serve = openAiServer(createPlay(script));
  const server = withFaults((request) => serve(request, []));
  const model = openAICompatible({ endpoint: '/chat', fetch: server });
  const bridge = createAgentBridge({ source: [removeTool], model, ...options });
  const waitForConfirmation = async () =>
    (await waitUntil(bridge.state$, (state) => state.confirmation)).confirmation!;
  return { bridge, server, waitForConfirmation };
}

it('shows text, a call, its confirmation and its result', async () => {
  const { bridge, waitForConfirmation } = setUpBridge(removalScript);
  const turn = bridge.send('Remove 7');
  const confirmation = await waitForConfirmation();
  expect(confirmation).toMatchObject({ title: 'Remove', call: { arguments: { id: 7 } } });
  const pendingState = bridge.getState();
  expect(pendingState.messages.map(({ role }) => role)).toEqual(['user', 'assistant']);
  expect((await getRejection(bridge.send('More'))).code).toBe('busy');
  bridge.confirm('wrong', true);
  expect(bridge.getState()).toBe(pendingState);

  bridge.confirm(confirmation.id, true);
  await turn;
  const state = bridge.getState();
  const callId = confirmation.call.id;
  expect(state).toMatchObject({ busy: false, error: null, confirmation: null });
  expect(state.messages.map(({ content }) => content)).toEqual([
    'Remove 7',
    'Sure',
    '{"n":1}',
    'Done',
  ]);
  expect(state.timeline).toEqual([
    { kind: 'message', index: 0 },
    { kind: 'message', index: 1 },
    { kind: 'activity', callId },
    { kind: 'message', index: 3 },
  ]);
  const result = state.activities[0]?.result;
  expect(result).toEqual({ callId, ok: true, text: '{"n":1}', data: { n: 1 } });
  expect([state, state.timeline, result?.data].every(Object.isFrozen)).toBe(true);
  expect(state.messages[0]).toBe(pendingState.messages[0]);
});

it('declines an open confirmation on cancel, and continues the turn', async () => {
  const { bridge, waitForConfirmation } = setUpBridge(removalScript);
  const turn = bridge.send('Remove 7');
  await waitForConfirmation();
  bridge.cancel();
  await turn;
  const { activities, messages } = bridge.getState();
  expect(activities).toMatchObject([{ status: 'cancelled', result: { code: 'declined' } }]);
  expect(messages.at(-1)?.content).toBe('Done');
});

it('stops on cancel while text streams, and keeps the text', async () => {
  const { bridge } = setUpBridge(() => concat(of('Hel'), NEVER));
  const turn = bridge.send('Hi');
  await waitUntil(bridge.state$, ({ timeline }) => timeline.length === 2);
  bridge.cancel();
  await turn;
  expect(bridge.getState()).toMatchObject({
    busy: false,
    error: null,
    messages: [{}, { content: 'Hel' }],
  });
});

it('stores a failure in the state, and resolves', async () => {
  const { bridge, server } = setUpBridge(removalScript, { source: createWebMCPSource() });
  await bridge.send('Hi');
  expect(bridge.getState().error?.code).toBe('tools_unavailable');
  expect((await getRejection(bridge.refreshTools())).code).toBe('tools_unavailable');
  expect(server.requests).toEqual([]);
});

it('resets the state on clear, and unsubscribes on dispose', async () => {
  const source$ = new BehaviorSubject([removeTool]);
  const { bridge, waitForConfirmation } = setUpBridge(removalScript, { source: source$ });
  expect(await bridge.refreshTools()).toMatchObject([{ name: 'remove' }]);
  const states: BridgeState[] = [];
  const unsubscribe = bridge.subscribe((state) => states.push(state));
  const turn = bridge.send('Hi');
  await waitForConfirmation();
  bridge.clear();
  await turn;
  expect(states.at(-1)).toEqual(states[0]);
  unsubscribe();
  const stateCount = states.length;

  const secondTurn = bridge.send('Hi');
  await waitForConfirmation();
  bridge.dispose();
  await secondTurn;
  expect([states.length, source$.observed]).toEqual([stateCount, false]);
  expect((await getRejection(bridge.send('Hi'))).code).toBe('invalid_request');
});

it('never runs a tool unapproved, twice or concurrently, and every call gets a result', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
  const toolNames = fc.array(fc.constantFrom('write', 'write', 'read', 'missing'), {
    minLength: 1,
    maxLength: 3,
  });
  const actions = [
    'send',
    'approve',
    'approve',
    'decline',
    'confirmStale',
    'cancel',
    'clear',
    'replaceTools',
  ] as const;
  const step = fc.tuple(fc.constantFrom(...actions), fc.constantFrom(0, 1, 30, 30, 200));
  const outcomes = new Set<string | undefined>();

  const property = fc.property(
    toolNames,
    fc.array(step, { minLength: 10, maxLength: 30 }),
    async (round, steps) => {
      const approvedCallIds = new Set<string>();
      const answeredIds: string[] = [];
      const runs: { name: string; callId: string; isAllowed: boolean }[] = [];
      let activeSignal: AbortSignal | undefined;
      const createTools = () =>
        ['read', 'write'].map((name) =>
          defineTool({
            name,
            description: name,
            readOnly: name === 'read',
            async execute(_, { callId, signal }) {
              const isExclusive = !activeSignal || activeSignal.aborted;
              runs.push({
                name,
                callId,
                isAllowed: isExclusive && (name === 'read' || approvedCallIds.has(callId)),
              });
              activeSignal = signal;
              await new Promise((resolve) => setTimeout(resolve, 25));
              if (activeSignal === signal) activeSignal = undefined;
            },
          }),
        );
      const source$ = new BehaviorSubject(createTools());
      const script: Script = ({ results }) =>
        results.length > 3 ? ['Done'] : round.map((name) => createCallStep(name));
      const { bridge, server } = setUpBridge(script, {
        source: source$,
        timeoutMs: 60,
        maxRounds: 3,
      });
      const idleStates: BridgeState[] = [];
      bridge.subscribe((state) => state.busy || idleStates.push(state));

      for (const [action, pauseMs] of [['send', 1] as const, ...steps]) {
        const { confirmation, busy } = bridge.getState();
        if (action === 'send' && !busy) void bridge.send('Go');
        if (action === 'cancel' || action === 'clear') bridge[action]();
        if (action === 'replaceTools') source$.next(createTools());
        if (action === 'confirmStale') for (const id of answeredIds) bridge.confirm(id, true);
        if (confirmation && (action === 'approve' || action === 'decline')) {
          if (action === 'approve') approvedCallIds.add(confirmation.call.id);
          answeredIds.push(confirmation.id);
          bridge.confirm(confirmation.id, action === 'approve');
        }
        if (pauseMs) await jest.advanceTimersByTimeAsync(pauseMs);
      }
      bridge.dispose();
      await jest.advanceTimersByTimeAsync(100);

      expect(runs.filter(({ isAllowed }) => !isAllowed)).toEqual([]);
      expect(new Set(runs.map(({ callId }) => callId)).size).toBe(runs.length);
      for (const { body } of server.requests) {
        expect(getValidationError(JSON.parse(body))).toBeUndefined();
      }
      for (const state of idleStates) {
        expect([getValidationError(state), state.confirmation]).toEqual([undefined, null]);
        outcomes.add(state.error?.code);
        for (const { result } of state.activities) outcomes.add(result?.code ?? 'success');
      }
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 120 }).finally(() => jest.useRealTimers());
  // The generated actions must cover every outcome, or the property is too weak.
  expect([...outcomes]).toEqual(
    expect.arrayContaining([
      'success',
      'declined',
      'tool_changed',
      'turn_ended',
      'timeout',
      'turn_limit',
    ]),
  );
});
