import type { Agent, ConnectionOptions, Fetch } from 'turnstream';
import { a2a } from 'turnstream/a2a';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { openAICompatible } from 'turnstream/bridge';
import { durable } from 'turnstream/durable';
import { langGraph } from 'turnstream/langgraph';
import { ndjson } from 'turnstream/ndjson';
import { openAIResponses } from 'turnstream/openai-responses';
import { runtime } from 'turnstream/runtime';
import { textStream } from 'turnstream/text';

/** Every protocol's factory, keyed by its path on the scripted agent. */
export const AGENTS: Record<string, (options: ConnectionOptions) => Agent> = {
  ndjson,
  durable,
  runtime,
  openai: openAICompatible,
  'ag-ui': agUi,
  'ai-sdk': aiSdk,
  text: (options) => textStream({ ...options, endMarker: '[DONE]' }),
  'openai-responses': openAIResponses,
  langgraph: langGraph,
  a2a,
};

/** Like `AGENTS`, except that `text` has a server history. */
export function createServerHistoryAgent(protocol: string, fetch: Fetch): Agent {
  const options = { endpoint: `http://agent.test/${protocol}`, fetch };
  if (protocol === 'text') {
    return textStream({ ...options, history: 'server', endMarker: '[DONE]' });
  }
  const createAgent = AGENTS[protocol];
  if (!createAgent) throw new Error(`createServerHistoryAgent(): unknown protocol "${protocol}".`);
  return createAgent(options);
}

/** An A2A server's response that has a message and no task. */
export function createDirectResponse(messageId: string, text: string): Response {
  return Response.json({
    result: { message: { messageId, role: 'ROLE_AGENT', parts: [{ text }] } },
  });
}
