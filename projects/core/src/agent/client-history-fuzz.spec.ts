import * as fc from 'fast-check';
import { from, lastValueFrom, tap } from 'rxjs';
import { isStreamError, reduceToState, type Agent, type AgentEvent } from 'turnstream';
import type { ConversationState, Fetch } from 'turnstream';
import { agUi, toAgUiMessages } from 'turnstream/ag-ui';
import { aiSdk, toUiMessages } from 'turnstream/ai-sdk';
import { sseFrame, streamResponse } from 'turnstream/testing';
import type { Observable } from 'rxjs';
import { getFuzzOptions } from '../../test/fuzz-options';

const TURN_INPUT = { messages: [{ role: 'user', content: 'Hi' }] } as const;
const POLLUTION_PAYLOAD: unknown = JSON.parse(
  '{"__proto__":{"polluted":1},"constructor":{"prototype":1}}',
);
const id = fc.constantFrom('a', 'b', '__proto__', '');
const textFragment = fc.constantFrom('x', '{', '{"n":1}', '');
const invalidValue = fc.constantFrom<unknown>(
  null,
  undefined,
  7,
  true,
  'a',
  [],
  [null],
  {},
  POLLUTION_PAYLOAD,
);
const data = fc.constantFrom<unknown>({ n: [1] }, POLLUTION_PAYLOAD, 'x');
const shortArray = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 4 });

/** Generates objects with at most one invalid field, so that streams are rarely rejected early. */
function mostlyValidRecord(fields: Record<string, fc.Arbitrary<unknown>>) {
  const corruptions = fc.option(fc.tuple(fc.constantFrom(...Object.keys(fields)), invalidValue), {
    freq: 2,
  });
  return fc.tuple(fc.record(fields), corruptions).map(([validFields, corruption]) => ({
    ...validFields,
    ...(corruption && { [corruption[0]]: corruption[1] }),
  }));
}
const oneOfNames = (names: string) => fc.constantFrom(...names.trim().split(/\s+/));
const createFields = (names: string, value: fc.Arbitrary<unknown>) =>
  Object.fromEntries(names.split(' ').map((name) => [name, value]));

const aiSdkChunk = mostlyValidRecord({
  type: oneOfNames(`start finish message-metadata start-step finish-step reset-step text-start text-delta
    text-end reasoning-start reasoning-delta reasoning-end tool-input-start tool-input-delta
    tool-input-available tool-input-error tool-approval-request tool-approval-response
    tool-output-available tool-output-error tool-output-denied source-url source-document file
    reasoning-file custom steering-message data-x __proto__`),
  ...createFields('id messageId toolCallId toolName approvalId sourceId', id),
  ...createFields('delta inputTextDelta errorText url mediaType title', textFragment),
  ...createFields('input output data messageMetadata providerMetadata', data),
  ...createFields('approved isAutomatic preliminary dynamic', fc.boolean()),
  runningToolResults: shortArray(fc.record({ toolCallId: id }, { noNullPrototype: true })),
});

const patch = shortArray(
  mostlyValidRecord({
    op: oneOfNames('add remove replace move copy test'),
    ...createFields(
      'path from',
      oneOfNames('/n /n/0 /n/- /__proto__/polluted /constructor/prototype/polluted'),
    ),
    value: data,
  }),
);
const message = mostlyValidRecord({
  ...createFields('id toolCallId activityType', id),
  role: oneOfNames('user assistant assistant tool reasoning activity developer newer'),
  content: textFragment,
  toolCalls: shortArray(
    mostlyValidRecord({ id, function: fc.record({ name: id, arguments: textFragment }) }),
  ),
});
const agUiEvent = fc.oneof(
  { weight: 1, arbitrary: mostlyValidRecord({ type: oneOfNames('STATE_DELTA'), delta: patch }) },
  {
    weight: 1,
    arbitrary: mostlyValidRecord({
      type: oneOfNames('MESSAGES_SNAPSHOT'),
      messages: shortArray(message),
    }),
  },
  {
    weight: 12,
    arbitrary: mostlyValidRecord({
      type: oneOfNames(`RUN_STARTED RUN_FINISHED STEP_STARTED STEP_FINISHED TEXT_MESSAGE_START
        TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END TEXT_MESSAGE_CHUNK TOOL_CALL_START TOOL_CALL_ARGS
        TOOL_CALL_END TOOL_CALL_CHUNK TOOL_CALL_RESULT REASONING_MESSAGE_START
        REASONING_MESSAGE_CONTENT REASONING_MESSAGE_END REASONING_MESSAGE_CHUNK
        REASONING_ENCRYPTED_VALUE STATE_SNAPSHOT ACTIVITY_SNAPSHOT ACTIVITY_DELTA SUBAGENT_STARTED
        SUBAGENT_FINISHED SUBAGENT_ERROR THINKING_TEXT_MESSAGE_CONTENT CUSTOM __proto__`),
      ...createFields(
        'messageId toolCallId toolCallName parentMessageId entityId subagentRunId',
        id,
      ),
      ...createFields(
        'delta content name stepName activityType encryptedValue message',
        textFragment,
      ),
      ...createFields('snapshot metadata result', data),
      role: oneOfNames('assistant assistant assistant user'),
      subtype: oneOfNames('message tool-call'),
      patch,
      usage: shortArray(mostlyValidRecord({ inputTokens: fc.nat() })),
      outcome: mostlyValidRecord({
        type: oneOfNames('success interrupt'),
        pendingToolCallIds: shortArray(id),
        interrupts: shortArray(
          mostlyValidRecord({ id, reason: id, toolCallId: id, responseSchema: data }),
        ),
      }),
    }),
  },
);

interface AgentUnderTest<Event extends AgentEvent> extends Agent<Event> {
  turn(input: typeof TURN_INPUT): Observable<Event>;
}

function fuzzAgent<Event extends AgentEvent>(
  createAgent: (options: { endpoint: string; fetch: Fetch }) => AgentUnderTest<Event>,
  event: fc.Arbitrary<unknown>,
  terminalEvent: unknown,
  toHistory: (messages: ConversationState['messages']) => unknown,
) {
  const property = fc.property(fc.array(event, { size: 'medium' }), async (events) => {
    const frames$ = from([...events, terminalEvent].map((payload) => sseFrame(payload)));
    const fetch = async () => streamResponse(frames$, 'text/event-stream');
    const agent = createAgent({ endpoint: '/', fetch });
    let state: ConversationState | undefined;
    const states$ = agent.turn(TURN_INPUT).pipe(
      reduceToState(agent),
      tap((nextState) => (state = nextState)),
    );
    await lastValueFrom(states$).catch((error: unknown) => {
      // Validation must reject the event. A `cause` would indicate an unexpected exception.
      if (!isStreamError(error) || error.cause) throw error;
      // JSON with a message and no `type` is a gateway's error.
      const isUntyped = events.some(
        (payload) => typeof (payload as { type?: unknown } | null)?.type !== 'string',
      );
      expect(error.code).toMatch(isUntyped ? /^(protocol|agent)_error$/ : /^protocol_error$/);
    });

    const { messages = [] } = state ?? {};
    expect(JSON.parse(JSON.stringify(messages))).toEqual(messages);
    expect(new Set(messages.map((message) => message.id)).size).toBe(messages.length);
    for (const { status, parts } of messages) {
      expect(status).not.toBe('streaming');
      for (const part of parts) {
        if ('text' in part) expect(typeof part.text).toBe('string');
        expect(part).not.toMatchObject({ streaming: true });
        expect(part).not.toMatchObject({ status: 'running' });
      }
    }
    expect(() => JSON.stringify(toHistory(messages))).not.toThrow();
    expect({}).not.toHaveProperty('polluted');
  });
  return fc.assert(property, getFuzzOptions(300, 6902));
}

it('aiSdk ends any stream with a protocol_error or a valid state', () =>
  fuzzAgent(aiSdk, aiSdkChunk, '[DONE]', toUiMessages));

it('agUi ends any stream with a protocol_error or a valid state', () =>
  fuzzAgent(agUi, agUiEvent, { type: 'RUN_FINISHED' }, toAgUiMessages));
