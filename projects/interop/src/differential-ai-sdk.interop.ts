/* Gives the same streams to turnstream and to the AI SDK's `Chat`. */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { isStreamError, openConversation, textOf, toolbox } from 'turnstream';
import { aiSdk, fromUiMessages, type AiSdkBody } from 'turnstream/ai-sdk';
import type { UIMessage } from 'ai';
import { createOfficialChat, getSdk, type Version } from './ai-sdk-route.ts';
import {
  assertDifferences,
  createRecordingTool,
  type Observation,
  type Scenario,
} from './differential.ts';
import { createSseServer } from './sse-server.ts';

const START = [{ type: 'start', messageId: 'a' }, { type: 'start-step' }];
const createBlock = (kind: string, id: string, delta: string, providerMetadata?: object) => [
  { type: `${kind}-start`, id, providerMetadata },
  { type: `${kind}-delta`, id, delta },
  { type: `${kind}-end`, id },
];
const createEnd = (finishReason: string) => [{ type: 'finish', finishReason }, '[DONE]'];
const createReply = (text: string, fields = {}) => ({
  role: 'assistant',
  content: [{ type: 'text', text, ...fields }],
});

const HEL = createBlock('text', '0', 'Hel');
const ITEM = createBlock('text', '0', 'Hel', { openai: { itemId: 'msg' } });
const CALL = { type: 'tool-input-available', toolCallId: 't', toolName: 'look', input: { n: 1 } };
const PLACEHOLDER = createReply('[No text reply]');
const CANCELLED_CALL = [
  {
    role: 'assistant',
    content: [{ type: 'tool-call', toolCallId: 't', toolName: 'look', input: { n: 1 } }],
  },
  {
    role: 'tool',
    content: [
      {
        type: 'tool-result',
        toolCallId: 't',
        toolName: 'look',
        output: { type: 'error-text', value: 'The turn ended before the tool ran.' },
      },
    ],
  },
  PLACEHOLDER,
];

/** Each difference is listed in docs/ai-sdk.md. */
const SCENARIOS: Readonly<Record<string, Scenario>> = {
  'reasoning and text': {
    frames: [
      ...createBlock('reasoning', 'r', 'Hm', { openai: { itemId: 'rs' } }),
      ...ITEM,
      ...createEnd('stop'),
    ],
  },
  'text split at a citation': {
    frames: [
      ...HEL,
      { type: 'source-url', sourceId: 's', url: 'https://a.example' },
      ...createBlock('text', '1', 'lo'),
      ...createEnd('stop'),
    ],
  },
  'a client call': { frames: [...HEL, CALL, ...createEnd('tool-calls')] },
  'the reason length': { frames: [...HEL, ...createEnd('length')] },
  'an error chunk': { frames: [...HEL, { type: 'error', errorText: 'No' }] },
  'two provider messages': {
    frames: [
      ...ITEM,
      ...createBlock('text', '1', 'Bye', { openai: { itemId: 'msg2' } }),
      ...createEnd('stop'),
    ],
    differences: { text: 'Hel\n\nBye' },
  },
  'the reason error': {
    frames: [...HEL, ...createEnd('error')],
    differences: { outcome: 'failed' },
  },
  'a disconnect in text': {
    frames: ITEM.slice(0, 2),
    differences: {
      outcome: 'failed',
      nextRequest: [createReply('Hel', { providerOptions: { openai: {} } })],
    },
  },
  'a disconnect in reasoning': {
    frames: createBlock('reasoning', 'r', 'Hm').slice(0, 2),
    differences: { outcome: 'failed', nextRequest: [PLACEHOLDER] },
  },
  'a call before length': {
    frames: [CALL, ...createEnd('length')],
    differences: { calls: [], nextRequest: CANCELLED_CALL },
  },
};

function createServer(version: Version, frames: readonly unknown[]) {
  const fetch = createSseServer([...START, ...frames], createEnd('stop'));
  const getBodies = () => fetch.requests.map(({ body }) => JSON.parse(body) as AiSdkBody);
  /** What a route passes to the model. */
  const getNextRequest = async (): Promise<unknown[]> => {
    const ai = getSdk(version);
    const messages = await ai.validateUIMessages({ messages: getBodies()[1]?.messages });
    const prompt = await ai.convertToModelMessages(messages);
    return JSON.parse(JSON.stringify(prompt.filter(({ role }) => role !== 'user'))) as unknown[];
  };
  return { fetch, getBodies, getNextRequest };
}

async function observeTurnstream(
  version: Version,
  frames: readonly unknown[],
): Promise<Observation> {
  const { fetch, getNextRequest } = createServer(version, frames);
  const { tool, calls } = createRecordingTool();
  const chat = openConversation(aiSdk({ endpoint: '/chat', fetch }), { tools: toolbox([tool]) });
  const result = await chat.send('A').catch((error: unknown) => error);
  const text = textOf(chat.state.messages[1] ?? []);
  await chat.send('B');
  return {
    text,
    calls,
    outcome: isStreamError(result) ? 'failed' : 'complete',
    nextRequest: await getNextRequest(),
  };
}

async function observeClient(version: Version, frames: readonly unknown[]): Promise<Observation> {
  const { fetch, getNextRequest } = createServer(version, frames);
  const calls: unknown[] = [];
  const chat = createOfficialChat(version, fetch, ({ toolCall: { toolCallId, input } }) => {
    calls.push(input);
    void chat.addToolOutput({ tool: 'look', toolCallId, output: 'seen' });
  });
  await chat.sendMessage({ text: 'A' });
  const outcome = chat.error ? 'failed' : 'complete';
  const texts = chat.messages[1]?.parts.map((part) => (part.type === 'text' ? part.text : ''));
  await chat.sendMessage(calls.length ? undefined : { text: 'B' });
  return { text: texts?.join('') ?? '', calls, outcome, nextRequest: await getNextRequest() };
}

for (const version of [6, 7] as const) {
  describe(`aiSdk and the Chat of ai ${version}`, () => {
    for (const [name, { frames, differences }] of Object.entries(SCENARIOS)) {
      it(name, async () => {
        assertDifferences(
          await observeTurnstream(version, frames),
          await observeClient(version, frames),
          differences,
        );
      });
    }

    for (const [action, messageId] of [
      ['regenerate', undefined],
      ['regenerate', 'u'],
      ['regenerate', 'r'],
      ['edit', 'u'],
    ] as const) {
      it(`posts the same trigger and messageId for ${action}(${messageId ?? ''})`, async () => {
        const history: UIMessage[] = [
          { id: 'u', role: 'user', parts: [{ type: 'text', text: 'A' }] },
          { id: 'r', role: 'assistant', parts: [{ type: 'text', text: 'B' }] },
        ];
        const { fetch, getBodies } = createServer(version, createEnd('stop'));
        const chat = openConversation(aiSdk({ endpoint: '/chat', fetch }), {
          messages: fromUiMessages(history),
        });
        const officialChat = createOfficialChat(version, fetch);
        officialChat.messages = history;
        if (action === 'edit') {
          const input = { text: 'C', metadata: { page: 1 } };
          await chat.edit(messageId, input);
          await officialChat.sendMessage({ ...input, messageId });
        } else {
          await chat.regenerate(messageId);
          await officialChat.regenerate(messageId && { messageId });
        }
        const [actual, expected] = getBodies().map((body) => [
          body.trigger,
          body.messageId,
          body.messages.map(({ parts, metadata }) => [parts, metadata]),
        ]);
        assert.deepEqual(actual, expected);
      });
    }
  });
}
