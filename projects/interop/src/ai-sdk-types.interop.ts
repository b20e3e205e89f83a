import { tool, type InferUITools, type UIMessage } from 'ai';
import type { UIMessage as UIMessage6 } from 'ai-6';
import { expectTypeOf } from 'expect-type';
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { defineTypes, getToolCalls, openConversation } from 'turnstream';
import { aiSdk, type InferUiMessageTypes } from 'turnstream/ai-sdk';
import { withFaults } from 'turnstream/testing';
import { z } from 'zod';
import { createRoute, createTextStep, createToolCallStep } from './ai-sdk-route.ts';

export const tools = {
  weather: tool({ inputSchema: z.object({ city: z.string() }), execute: () => ({ c: 21 }) }),
  locate: tool({ inputSchema: z.object({}), outputSchema: z.string() }),
};
type Metadata = { model: string };
type Data = { progress: number };
type Types = InferUiMessageTypes<UIMessage<Metadata, Data, InferUITools<typeof tools>>>;

it("types a conversation from the SDK's UIMessage", async () => {
  expectTypeOf<
    InferUiMessageTypes<UIMessage6<Metadata, Data, InferUITools<typeof tools>>>['tools']
  >().toEqualTypeOf<Types['tools']>();
  expectTypeOf<Types['data']>().toEqualTypeOf<Data>();
  const route = createRoute(7, [
    createToolCallStep('weather', { city: 'Paris' }),
    createTextStep('Warm.'),
  ]);
  const agent = aiSdk({
    endpoint: 'http://agent.test/chat',
    fetch: withFaults(route.handleRequest),
  });
  const chat = openConversation(agent, { types: defineTypes<Types>() });
  await chat.send('Weather?');

  const [call] = getToolCalls(chat.state.messages);
  expectTypeOf(call?.name).toEqualTypeOf<'weather' | 'locate' | undefined>();
  assert(call?.name === 'weather' && call.status === 'success');
  expectTypeOf(call.output).toEqualTypeOf<{ c: number }>();
  assert.deepEqual([call.input.city, call.output.c], ['Paris', 21]);
  assert.equal(chat.state.messages[1]?.metadata?.model, 'mock');
  // @ts-expect-error -- The output has no such field.
  assert.equal(call.output.fahrenheit, undefined);
});
