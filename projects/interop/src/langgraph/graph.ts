/* The graphs that the real server runs. Their model is scripted by the user's last message. */
import { setTimeout } from 'node:timers/promises';
import type { CallbackManagerForLLMRun } from '@langchain/core/callbacks/manager';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessageChunk, type BaseMessage } from '@langchain/core/messages';
import { ChatGenerationChunk, type ChatResult } from '@langchain/core/outputs';
import { Annotation, MessagesAnnotation, StateGraph, interrupt } from '@langchain/langgraph';
import { createAgent, humanInTheLoopMiddleware, tool } from 'langchain';
import { z } from 'zod';
import { LONG_REPLY_DELTAS } from '../long-reply.ts';

let replyCount = 0;
const paymentCounts = new Map<string, number>();

function createChunks(messages: readonly BaseMessage[]): AIMessageChunk[] {
  const { type, text = '' } = messages.at(-1) ?? {};
  const toChunks = (...deltas: string[]): AIMessageChunk[] =>
    deltas.map((delta) => new AIMessageChunk(delta));
  if (type === 'tool' && text === 'found crash') throw new Error('Model crashed');
  if (type === 'tool') return toChunks('Result: ', text);
  if (text === 'long' || text === 'fail') return toChunks(...LONG_REPLY_DELTAS);
  const [name, ...recipients] = text.split(' ');
  if (name !== 'pay' && name !== 'find') {
    const prompts = messages.filter((message) => message.type === 'human');
    return toChunks(prompts.map((message) => message.text).join('+'), ` #${++replyCount}`);
  }
  const callChunks = recipients.flatMap((to, index) => [
    { index, id: `call_${to}`, name, args: '{"to":' },
    { index, args: `"${to}"}` },
  ]);
  return [
    new AIMessageChunk({ content: [{ type: 'reasoning', reasoning: 'A tool.', index: 0 }] }),
    ...callChunks.map((chunk) => new AIMessageChunk({ content: [], tool_call_chunks: [chunk] })),
  ];
}

class ScriptedModel extends BaseChatModel {
  _llmType(): string {
    return 'scripted';
  }

  override bindTools(): this {
    return this;
  }

  _generate(): Promise<ChatResult> {
    return Promise.reject(new Error('ScriptedModel only streams.'));
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    { signal }: this['ParsedCallOptions'],
    runManager?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    for (const [index, message] of createChunks(messages).entries()) {
      if (index === 3 && messages.at(-1)?.text === 'fail') throw new Error('Model overloaded');
      await setTimeout(20, undefined, { signal });
      const chunk = new ChatGenerationChunk({ text: message.text, message });
      yield chunk;
      await runManager?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, {
        chunk,
      });
    }
  }
}

const schema = z.object({ to: z.string() });

function pay({ to }: z.infer<typeof schema>): string {
  const count = (paymentCounts.get(to) ?? 0) + 1;
  paymentCounts.set(to, count);
  return `payment ${count} to ${to}`;
}

function createGraph(interruptMode: 'batched' | 'per_call'): object {
  return createAgent({
    model: new ScriptedModel({}),
    tools: [
      tool(pay, { name: 'pay', description: 'Pays.', schema }),
      tool(({ to }: z.infer<typeof schema>) => `found ${to}`, {
        name: 'find',
        description: 'Finds.',
        schema,
      }),
    ],
    middleware: [humanInTheLoopMiddleware({ interruptOn: { pay: true }, interruptMode })],
  }).graph;
}

export const agent = createGraph('batched');
export const perCall = createGraph('per_call');

/** Fails after its interrupt has been answered, in the same node. */
export const refund = new StateGraph(MessagesAnnotation)
  .addNode('refund', () => {
    throw new Error(`Refund failed after ${String(interrupt('Refund?'))}`);
  })
  .addEdge('__start__', 'refund')
  .compile();

/** Asks two questions in one node, whose interrupts therefore share an id. */
export const form = new StateGraph(
  Annotation.Root({ ...MessagesAnnotation.spec, answers: Annotation<unknown[]> }),
)
  .addNode('ask', () => ({
    answers: [interrupt('Which city?'), interrupt({ question: 'Which day?' })],
    messages: [{ role: 'assistant', content: 'Booked.' }],
  }))
  .addEdge('__start__', 'ask')
  .compile();

/** Keeps the latest reply in its state too, so that each branch has other `values`. */
export const notes = new StateGraph(
  Annotation.Root({ ...MessagesAnnotation.spec, note: Annotation<string> }),
)
  .addNode('reply', ({ messages }) => {
    const note = `${messages.at(-1)?.text ?? ''} #${++replyCount}`;
    return { note, messages: [{ role: 'assistant', content: note }] };
  })
  .addEdge('__start__', 'reply')
  .compile();
