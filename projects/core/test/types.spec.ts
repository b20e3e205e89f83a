import { expectTypeOf } from 'expect-type';
import { BehaviorSubject, of } from 'rxjs';
import {
  defineTool,
  defineTypes,
  getToolCalls,
  openConversation,
  toolbox,
  type Conversation,
  type InferToolTypes,
  type Message,
  type ToolPart,
} from 'turnstream';
import { openAICompatible, type OpenAIEvent } from 'turnstream/bridge';
import { scriptedAgent } from 'turnstream/testing';
import { z } from 'zod';

/* `npm run types` checks these. */

const quote = defineTool({
  name: 'quote',
  description: 'Quotes a price.',
  readOnly: true,
  inputSchema: z.object({ amount: z.string().transform(Number) }),
  execute: ({ amount }) => Promise.resolve({ total: amount * 2, date: new Date(0) }),
});
const search = defineTool({
  name: 'search',
  description: 'Searches.',
  inputSchema: { type: 'object' },
  execute: ({ query }: { query: string }) => of(new Set([query])),
});
interface Metadata {
  model: string;
}
type Types = InferToolTypes<[typeof quote, typeof search]> & {
  data: { progress: number; note: string };
  metadata: Metadata;
};

const agent = openAICompatible({
  endpoint: 'http://agent.test/openai',
  fetch: scriptedAgent({
    script: ({ results }) =>
      results.length ? ['Done.'] : [{ type: 'call', name: 'quote', input: { amount: '2' } }],
  }),
});

it('types a call as the transcript has it: raw input, and output as JSON', async () => {
  const chat = openConversation(agent, {
    tools: toolbox([quote, search]),
    types: defineTypes<Types>(),
  });
  await chat.send('Quote');
  const [call] = getToolCalls(chat.state.messages);
  expectTypeOf(call!.name).toEqualTypeOf<'quote' | 'search'>();
  if (call?.name === 'search') {
    expectTypeOf(call.input).toEqualTypeOf<{ query: string } | undefined>();
    expectTypeOf(call.output).toEqualTypeOf<string[] | undefined>();
  }
  if (call?.name !== 'quote' || call.status !== 'success') throw new Error('Expected a quote.');
  expectTypeOf(call.input).toEqualTypeOf<{ amount: string }>();
  expectTypeOf(call.output).toEqualTypeOf<{ total: number; date: string }>();
  expect([call.input, call.output]).toEqual([
    { amount: '2' },
    { total: 4, date: '1970-01-01T00:00:00.000Z' },
  ]);
});

it('types data parts and metadata, and remains a Conversation', () => {
  const chat = openConversation(agent, { types: defineTypes<Types>() });
  expectTypeOf(chat).toExtend<Conversation>();
  chat.state$.subscribe(({ messages: [message] }) => {
    expectTypeOf(message?.metadata?.model).toEqualTypeOf<string | undefined>();
    // @ts-expect-error -- The metadata has no such field.
    expect(message?.metadata?.modle).toBeUndefined();
    for (const part of message?.parts ?? []) {
      if (part.type === 'data' && part.name === 'progress') expectTypeOf(part.data).toBeNumber();
      // @ts-expect-error -- There is no such tool.
      if (part.type === 'tool' && part.name === 'qoute') return;
    }
  });
});

it('leaves the types as they are without a type map', () => {
  const chat = openConversation(agent, { tools: toolbox([quote]) });
  expectTypeOf(chat.state.messages).toEqualTypeOf<readonly Message[]>();
  expectTypeOf(getToolCalls(chat.state.messages)).toEqualTypeOf<ToolPart[]>();
  const explicit = defineTool<{ id: number }>({
    name: 'a',
    description: 'A.',
    inputSchema: z.object({ id: z.string().transform(Number) }),
    execute: ({ id }) => id,
  });
  const tools$ = new BehaviorSubject([quote]);
  tools$.next([search, explicit]);
  expect(tools$.value).toHaveLength(2);
});

it("types inline middleware and getSendOptions by the agent's protocol", () => {
  openConversation(agent, {
    middleware(request, next) {
      expectTypeOf(request.options.model).toEqualTypeOf<string | undefined>();
      next(request).subscribe((event) => expectTypeOf(event).toEqualTypeOf<OpenAIEvent>());
      // @ts-expect-error -- `model` is a string.
      return next({ ...request, options: { model: 1 } });
    },
    // @ts-expect-error -- `model` is a string.
    getSendOptions: () => ({ model: 1 }),
  });
});
