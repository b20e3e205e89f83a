import { concat, concatMap, defer, map, takeWhile, type Observable } from 'rxjs';
import type { Usage } from 'turnstream';
import { createId } from 'turnstream/internal';
import { createSseResponse, sseFrame, type ProtocolServer } from '../respond';
import type { Play, Step } from '../script';
import { getValidationError, toPrompt, type CompletionRequest } from './openai-request';
import { trackCalls, type TrackedStep } from './track-calls';

const ARGUMENTS_FRAGMENT_PATTERN = /[^]{1,12}/gu;

/** Serves chat completions at any path, and validates requests as strictly as OpenAI does. */
export function openAiServer(play: Play): ProtocolServer {
  return async (request) => {
    const body = (await request.json().catch(() => null)) as CompletionRequest | null;
    const message = getValidationError(body);
    if (!body || message) {
      return Response.json({ error: { message, type: 'invalid_request_error' } }, { status: 400 });
    }
    const frames$ = toChunks(play(toPrompt(body)), body).pipe(
      takeWhile((chunk) => typeof chunk === 'string' || !('error' in chunk), true),
      map((chunk) => sseFrame(chunk)),
    );
    return createSseResponse(frames$);
  };
}

function toChunks(steps$: Observable<Step>, body: CompletionRequest): Observable<object | string> {
  const commonFields = {
    id: `chatcmpl-${createId()}`,
    object: 'chat.completion.chunk',
    created: Math.floor(Date.now() / 1000),
    model: body.model ?? 'scripted',
  };
  const callIds: string[] = [];
  let scriptedReason: string | undefined;
  let scriptedUsage: Usage | undefined;
  let chunkCount = 0;
  const createChunk = (delta: object, finish_reason: string | null = null): object => ({
    ...commonFields,
    choices: [
      { index: 0, delta: chunkCount++ ? delta : { role: 'assistant', ...delta }, finish_reason },
    ],
  });

  const content$ = steps$.pipe(
    trackCalls(),
    concatMap((step) => {
      if (step.type === 'fail') return [{ error: { message: step.message, type: 'server_error' } }];
      if (step.type === 'finish') scriptedReason = step.reason.replace('-', '_');
      if (step.type === 'usage') scriptedUsage = step.usage;
      return toDeltas(step, callIds).map((delta) => createChunk(delta));
    }),
  );
  const end$ = defer(() => {
    const usage = toWireUsage(
      scriptedUsage ?? { inputTokens: body.messages.length, outputTokens: chunkCount },
    );
    return [
      createChunk({}, scriptedReason ?? (callIds.length ? 'tool_calls' : 'stop')),
      ...(body.stream_options?.include_usage ? [{ ...commonFields, choices: [], usage }] : []),
      '[DONE]',
    ];
  });
  return concat(content$, end$);
}

function toWireUsage(usage: Usage): object {
  const { inputTokens = 0, outputTokens = 0, totalTokens = inputTokens + outputTokens } = usage;
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: totalTokens,
    prompt_tokens_details: {
      cached_tokens: usage.cachedInputTokens,
      cache_write_tokens: usage.cacheWriteTokens,
    },
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
  };
}

/** @param callIds - The calls started so far, to which a new one is appended. */
function toDeltas(step: TrackedStep, callIds: string[]): object[] {
  if (step.type === 'text') return [{ content: step.delta }];
  if (step.type === 'reasoning') return [{ reasoning_content: step.delta }];
  if (step.type !== 'call' && step.type !== 'arguments') return [];
  const { callId, name, isFirst, inputDelta } = step;
  if (isFirst) callIds.push(callId);
  const start = { id: `call_${callId}`, type: 'function', function: { name, arguments: '' } };
  const fragments =
    step.type === 'call' ? (inputDelta.match(ARGUMENTS_FRAGMENT_PATTERN) ?? []) : [inputDelta];
  return [
    ...(isFirst ? [start] : []),
    ...fragments.map((fragment) => ({ function: { arguments: fragment } })),
  ].map((entry) => ({ tool_calls: [{ index: callIds.indexOf(callId), ...entry }] }));
}
