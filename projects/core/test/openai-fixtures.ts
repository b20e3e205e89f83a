import { firstValueFrom } from 'rxjs';
import {
  collect,
  defineTool,
  openConversation,
  toolbox,
  type Conversation,
  type Reply,
  type Tool,
} from 'turnstream';
import {
  openAICompatible,
  type OpenAIAgent,
  type OpenAIEvent,
  type OpenAIExtra,
  type OpenAIOptions,
  type OpenAITurnOptions,
} from 'turnstream/bridge';
import { sseFrame } from 'turnstream/testing';
import type { CompletionRequest } from '../src/testing/servers/openai-request';
import { createResponse } from './helpers';

type RequestBody = CompletionRequest & Record<string, unknown>;

export const createDelta = (fields: unknown, finish_reason: unknown = null): object => ({
  choices: [{ index: 0, delta: fields, finish_reason }],
});
export const createFragment = (
  index: unknown,
  id: unknown,
  name: unknown,
  rawArguments?: unknown,
  overrides = {},
): object =>
  createDelta({
    tool_calls: [{ index, id, function: { name, arguments: rawArguments }, ...overrides }],
  });
export const toSseText = (frames: unknown[]): string =>
  frames.map((frame) => sseFrame(frame)).join('');
export const createSseResponse = (...frames: unknown[]): Response =>
  createResponse([toSseText(frames)], 'text/event-stream');
export const STOP = createDelta({}, 'stop');
export const NONE = undefined;

/** Creates an agent that receives `responses` in order, and then "OK" for each later request. */
function setUpAgent(
  responses: Response[],
  options: Partial<OpenAIOptions> = {},
): { bodies: RequestBody[]; agent: OpenAIAgent } {
  const bodies: RequestBody[] = [];
  const fetch: OpenAIOptions['fetch'] = (_url, { body }) => {
    bodies.push(JSON.parse(body as string) as RequestBody);
    return Promise.resolve(
      responses.shift() ?? createSseResponse(createDelta({ content: 'OK' }), STOP),
    );
  };
  return { bodies, agent: openAICompatible({ endpoint: '/chat', fetch, ...options }) };
}

export function collectReply(response: Response): Promise<Reply<OpenAIExtra>> {
  const { agent } = setUpAgent([response]);
  return firstValueFrom(agent.turn([{ role: 'user', content: 'Hi' }]).pipe(collect(agent)));
}

export function setUpChat(
  responses: Response[],
  tools: Tool[],
  options?: Partial<OpenAIOptions>,
): { bodies: RequestBody[]; chat: Conversation<OpenAIEvent, OpenAIExtra, OpenAITurnOptions> } {
  const { agent, bodies } = setUpAgent(responses, options);
  return { bodies, chat: openConversation(agent, { tools: toolbox(tools) }) };
}

export const createReadOnlyTool = (name: string, execute: () => unknown = () => 'ok'): Tool =>
  defineTool({ name, description: 'Reads.', readOnly: true, execute });
