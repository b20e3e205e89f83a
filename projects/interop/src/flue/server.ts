/* The real Flue runtime with a scripted model. A keyword in the user message selects the reply. */
import {
  fauxAssistantMessage,
  fauxProvider,
  fauxText,
  fauxThinking,
  fauxToolCall,
  type AssistantMessage,
  type Message,
} from '@earendil-works/pi-ai';
import { useModel, useTool } from '@flue/runtime';
import { sqlite, start } from '@flue/runtime/node';
import { createAgentRouter } from '@flue/runtime/routing';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import * as v from 'valibot';

const { PORT = '0', DATABASE, TOKENS_PER_SECOND = '200' } = process.env;

function createReply({ messages }: { messages: readonly Message[] }): AssistantMessage {
  const lastMessage = messages.at(-1);
  if (lastMessage?.role === 'toolResult') {
    return fauxAssistantMessage([
      fauxThinking('One worked.'),
      fauxText('Oslo: 7 °C ☔. The other tool failed.'),
    ]);
  }
  const userContent = JSON.stringify(messages.findLast(({ role }) => role === 'user')?.content);
  if (userContent.includes('#tools')) {
    const calls = [fauxToolCall('weather', { city: 'Oslo' }), fauxToolCall('broken', {})];
    return fauxAssistantMessage(
      [fauxThinking('I need both tools.'), fauxText('Checking.'), ...calls],
      { stopReason: 'toolUse' },
    );
  }
  if (userContent.includes('#fail')) {
    return fauxAssistantMessage('Partial ans', {
      stopReason: 'error',
      errorMessage: 'model refused the request',
    });
  }
  const wordCount = Number(/#words(\d+)/.exec(userContent)?.[1]);
  return fauxAssistantMessage(
    wordCount
      ? Array.from({ length: wordCount }, (_, index) => `wörd${index}`).join(' ')
      : 'Hello from Flue.',
  );
}

function Support(): string {
  useModel('faux/m');
  useTool({
    name: 'weather',
    description: 'The weather in a city.',
    input: v.object({ city: v.string() }),
    run: ({ data }) => ({ output: { city: data.city, celsius: 7 } }),
  });
  useTool({
    name: 'broken',
    description: 'Always fails.',
    run: () => {
      throw new Error('backend unavailable');
    },
  });
  return 'Help the user.';
}

const faux = fauxProvider({
  provider: 'faux',
  models: [{ id: 'm' }],
  tokensPerSecond: Number(TOKENS_PER_SECOND),
});
// Each model call consumes one entry.
faux.setResponses(Array.from({ length: 10_000 }, () => createReply));
await start({ agents: [Support], providers: [faux.provider], db: sqlite(DATABASE) });

const app = new Hono().route('/agents/support', createAgentRouter(Support));
serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(PORT) }, ({ port }) => {
  console.log(`Flue is at http://127.0.0.1:${port}/agents/support`);
});
