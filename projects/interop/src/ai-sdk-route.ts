import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { MockLanguageModelV3 } from 'ai-6/test';
import { MockLanguageModelV4 } from 'ai/test';
import { z } from 'zod';

export type Version = 6 | 7;

/**
 * The parts that the model streams in one step. They are identical in both provider interface
 * versions.
 */
export type ModelStep = readonly object[];

/** A chat route that follows the AI SDK's guides, backed by its mock model. */
export interface Route {
  readonly handleRequest: (request: Request) => Promise<Response>;
  /** Returns the model's prompt for each step, as JSON values. */
  readonly getPrompts: () => unknown[];
  /** The amounts that the `pay` tool has paid. */
  readonly paidAmounts: readonly number[];
}

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export function createTextStep(...deltas: string[]): ModelStep {
  return [
    { type: 'text-start', id: '0' },
    ...deltas.map((delta) => ({ type: 'text-delta', id: '0', delta })),
    { type: 'text-end', id: '0' },
  ];
}

export function createToolCallStep(
  toolName: string,
  input: object,
  id = `call-${toolName}`,
): ModelStep {
  const providerMetadata = { google: { thoughtSignature: `signed-${toolName}` } };
  return [
    { type: 'tool-input-start', id, toolName },
    { type: 'tool-input-delta', id, delta: JSON.stringify(input) },
    { type: 'tool-input-end', id },
    { type: 'tool-call', toolCallId: id, toolName, input: JSON.stringify(input), providerMetadata },
  ];
}

/** These tests use only APIs common to both versions, so version 7's types cover both. */
export function getSdk(version: Version): typeof ai7 {
  return version === 7 ? ai7 : (ai6 as unknown as typeof ai7);
}

/** How a route treats approvals. */
export interface RouteOptions {
  /** Default: `true`. */
  readonly isSigned?: boolean;
  /** Makes the route keep its own history, and take only the decisions from a request, by this id. */
  readonly decisionKey?: 'approvalId' | 'toolCallId';
}

export function createRoute(
  version: Version,
  steps: readonly ModelStep[],
  { isSigned = true, decisionKey }: RouteOptions = {},
): Route {
  const ai = getSdk(version);
  const remainingSteps = [...steps];
  const paidAmounts: number[] = [];
  let storedMessages: ai7.UIMessage[] = [];
  const Model = version === 7 ? MockLanguageModelV4 : MockLanguageModelV3;
  const model = new Model({
    doStream() {
      const parts = remainingSteps.shift() ?? [];
      const hasToolCalls = parts.some((part) => 'toolCallId' in part);
      const finishReason = { unified: hasToolCalls ? 'tool-calls' : 'stop' };
      const chunks = [...parts, { type: 'finish', finishReason, usage }] as never[];
      return Promise.resolve({ stream: ai.simulateReadableStream({ chunks }) });
    },
  }) as MockLanguageModelV4;

  const tools = {
    weather: ai.tool({ inputSchema: z.object({ city: z.string() }), execute: () => ({ c: 21 }) }),
    locate: ai.tool({ inputSchema: z.object({}), outputSchema: z.string() }),
    pay: ai.tool({
      inputSchema: z.object({ amount: z.number() }),
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- Version 6 has no alternative.
      ...(version === 6 && { needsApproval: true }),
      execute: ({ amount }) => ({ receipt: paidAmounts.push(amount) }),
    }),
  };

  const handleRequest = async (request: Request): Promise<Response> => {
    const { messages: requestMessages } = (await request.json()) as { messages: unknown };
    const postedMessages = await ai.validateUIMessages({ messages: requestMessages });
    const messages = decisionKey
      ? extendHistory(storedMessages, postedMessages, decisionKey)
      : postedMessages;
    const result = ai.streamText({
      model,
      tools,
      messages: await ai.convertToModelMessages(messages),
      stopWhen: ({ steps: completedSteps }) => completedSteps.length >= 5,
      toolApproval: { pay: 'user-approval' },
      experimental_toolApprovalSecret: isSigned
        ? 'a-secret-for-these-tests-only-0123456789'
        : undefined,
      onError: () => undefined,
    });
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The only API that both versions have.
    return result.toUIMessageStreamResponse({
      originalMessages: messages,
      generateMessageId: ai.generateId,
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- Version 6 has no `onEnd`.
      onFinish: (event) => void (storedMessages = event.messages),
      sendSources: true,
      messageMetadata: ({ part }) => (part.type === 'finish' ? { model: 'mock' } : undefined),
      onError: (error) => (error instanceof Error ? error.message : String(error)),
    });
  };

  const getPrompts = (): unknown[] =>
    JSON.parse(JSON.stringify(model.doStreamCalls.map(({ prompt }) => prompt))) as unknown[];
  return { handleRequest, getPrompts, paidAmounts };
}

/** Adds a posted user message, or copies a posted reply's decisions to the stored calls. */
function extendHistory(
  history: readonly ai7.UIMessage[],
  postedMessages: readonly ai7.UIMessage[],
  decisionKey: RouteOptions['decisionKey'],
): ai7.UIMessage[] {
  const [reply, postedMessage] = [history.at(-1), postedMessages.at(-1)];
  if (!reply || postedMessage?.role !== 'assistant') {
    return [...history, ...postedMessages.slice(-1)];
  }
  const getKey = ({ toolCallId, approval }: ai7.ToolUIPart | ai7.DynamicToolUIPart): unknown =>
    decisionKey === 'toolCallId' ? toolCallId : approval?.id;
  const postedCalls = postedMessage.parts.filter(ai7.isToolUIPart);
  const parts = reply.parts.map((part) => {
    if (!ai7.isToolUIPart(part) || part.state !== 'approval-requested') return part;
    const approved = postedCalls.find((call) => getKey(call) === getKey(part))?.approval?.approved;
    if (approved === undefined) return part;
    return {
      ...part,
      state: 'approval-responded' as const,
      approval: { ...part.approval, approved },
    };
  });
  return history.with(-1, { ...reply, parts });
}

/** Creates the SDK's own chat client. */
export function createOfficialChat(
  version: Version,
  fetch: typeof globalThis.fetch,
  onToolCall: ai7.ChatOnToolCallCallback = () => undefined,
): ai7.AbstractChat<ai7.UIMessage> {
  const ai = getSdk(version);
  const state: ai7.ChatState<ai7.UIMessage> = {
    status: 'ready',
    error: undefined,
    messages: [],
    pushMessage: (message) => void (state.messages = [...state.messages, message]),
    popMessage: () => void (state.messages = state.messages.slice(0, -1)),
    replaceMessage: (index, message) => void (state.messages = state.messages.with(index, message)),
    snapshot: (value) => structuredClone(value),
  };
  class Chat extends ai.AbstractChat<ai7.UIMessage> {}
  return new Chat({
    state,
    onToolCall,
    transport: new ai.DefaultChatTransport({ api: '/chat', fetch }),
  });
}
