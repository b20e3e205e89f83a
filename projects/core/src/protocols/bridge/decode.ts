import {
  StreamError,
  isObject,
  isString,
  jsonFormat,
  parseJson,
  toUsage,
  tryParseJson,
  type Format,
  type Frame,
  type Usage,
} from 'turnstream';
import {
  allowsToolCalls,
  classifyFinishReason,
  createFinishReasonError,
  isErrorBody,
  toCreatedAtField,
  toServerError,
} from 'turnstream/internal';
import type { CallCollector } from './call-collector';
import type { ContentDecoder } from './decode-content';
import {
  readObject,
  readArray,
  readString,
  throwInvalidField,
  toFields,
  type Emit,
  type Fields,
} from './decode-fields';
import type { OpenAIEvent } from './events';

/** Contains a newline, so it cannot collide with the name of a server-sent event. */
const JSON_RESPONSE_EVENT = '\nwhole';

/** Some servers write a missing finish reason as a string, in every chunk. */
const NO_REASON_PATTERN = /^(null|none)$/i;

/** A `message` without one of these fields can be a proxy's progress report. */
const ERROR_FIELD_PATTERN = /^(error|detail$|type$)/;

/** Creates the format for a non-streaming response. Its frame is tagged `JSON_RESPONSE_EVENT`. */
export function createJsonCompletionFormat(): Format {
  return {
    ...jsonFormat,
    createFramer: (emit, maxSize) =>
      jsonFormat.createFramer((frame) => emit({ ...frame, event: JSON_RESPONSE_EVENT }), maxSize),
  };
}

/** Decodes the frames of one response into events. */
export class CompletionDecoder {
  #isStarted = false;
  #isJsonResponse = false;
  #finishReason: string | null = null;
  #isFinishReasonExpected = false;
  /** The latest frame, if it has only a `message`. It is an error if the reply ends there. */
  #possibleError: Fields | undefined;
  readonly #content: ContentDecoder;
  readonly #calls: CallCollector;
  readonly #reportingModel: string | undefined;

  /** @param reportingModel - A model that is known to end its replies with a finish reason. */
  constructor(content: ContentDecoder, calls: CallCollector, reportingModel: string | undefined) {
    this.#content = content;
    this.#calls = calls;
    this.#reportingModel = reportingModel;
  }

  decode({ data, event, unterminated }: Frame, emit: Emit): void {
    if (data.startsWith('[DONE]')) return this.#end(emit);
    // After a finish reason the reply is complete, even if the `[DONE]` marker is truncated.
    if (unterminated && this.#finishReason && '[DONE]'.startsWith(data)) return;
    if (event === 'error') return this.#end(emit, tryParseJson(data) ?? data);

    const json = parseJson(data);
    const failure = findFailure(json);
    if (failure) return this.#end(emit, failure);
    const chunk = readObject(json, 'choices');
    if (event === JSON_RESPONSE_EVENT) return this.#readCompletion(chunk, emit);
    if (chunk['choices'] || chunk['usage']) return this.#readChunk(chunk, emit);
    if (isErrorBody(chunk)) this.#possibleError = chunk;
    emit({ type: 'unknown', raw: chunk });
  }

  /**
   * Returns the final event for a body that closed without `[DONE]`, or `undefined` if truncated.
   */
  close(): OpenAIEvent | undefined {
    if (this.#finishReason) return this.#createFinalEvent();
    // Thrown, so that the withheld content is still emitted.
    if (this.#possibleError) throw toServerError(this.#possibleError);
    return undefined;
  }

  /** Returns the events for the content that was withheld when the stream failed. */
  takeWithheldEvents(): OpenAIEvent[] {
    const events: OpenAIEvent[] = [];
    this.#content.flushOutput((event) => events.push(event));
    return events;
  }

  /** @param failure - The error that the server reported, if any. */
  #end(emit: Emit, failure?: unknown): void {
    this.#flush(emit);
    emit(failure === undefined ? this.#createFinalEvent() : toErrorEvent(failure));
  }

  #flush(emit: Emit): void {
    this.#content.flush(emit);
    this.#calls.flush(emit);
  }

  #createFinalEvent(): OpenAIEvent {
    const finishReason = this.#finishReason;
    const possibleError = this.#possibleError;
    if (possibleError && !finishReason) return toErrorEvent(possibleError);
    if (!this.#isStarted) return toErrorEvent('The completion ended without a message. Try again.');
    if (!finishReason) {
      // Some servers never send a reason, but a gateway also sends `[DONE]` after its provider has
      // disconnected.
      if (!this.#isJsonResponse && (this.#isFinishReasonExpected || this.#calls.hasCalls)) {
        throw new StreamError(
          'stream_interrupted',
          'The completion ended without a "finish_reason", so it may be truncated. Try again.',
        );
      }
      return { type: 'done', finishReason, calls: this.#calls.finish() };
    }
    const reason = classifyFinishReason(finishReason);
    if (reason === 'error') return { type: 'error', error: createFinishReasonError(finishReason) };
    const calls = allowsToolCalls(reason) ? this.#calls.finish() : [];
    return { type: 'done', finishReason, calls };
  }

  #readCompletion(completion: Fields, emit: Emit): void {
    const choice = findFirstChoice(completion);
    const message = choice?.['message'];
    if (!isObject(message)) throwInvalidField('message');
    const calls = readArray(message['tool_calls'], 'tool_calls');
    const tool_calls = calls.map((call, index) => ({ ...readObject(call, 'tool_calls'), index }));
    const choices = [{ ...choice, delta: { ...message, tool_calls } }];
    this.#isJsonResponse = true;
    this.#readChunk({ ...completion, choices }, emit);
    this.#end(emit);
  }

  #start(chunk: Fields, emit: Emit): void {
    this.#isStarted = true;
    this.#isFinishReasonExpected = !!chunk['model'] && chunk['model'] === this.#reportingModel;
    emit(toStartEvent(chunk));
  }

  #readChunk(chunk: Fields, emit: Emit): void {
    const choice = findFirstChoice(chunk);
    const { usage } = chunk;
    if (choice) {
      if (!this.#isStarted) this.#start(chunk, emit);
      this.#possibleError = undefined;
      const delta = readObject(choice['delta'], 'delta');
      this.#content.read(delta, emit);
      for (const entry of readArray(delta['tool_calls'], 'tool_calls')) {
        this.#calls.add(readObject(entry, 'tool_calls'), emit);
      }
      const reason = readString(choice['finish_reason'], 'finish_reason');
      // A gateway can append its own `stop` to a reply that the provider has ended early.
      if (reason && !NO_REASON_PATTERN.test(reason) && !isEarlyEnd(this.#finishReason)) {
        this.#finishReason = reason;
      }
      // The body may close at any point from here on.
      if (this.#finishReason) this.#flush(emit);
    }
    if (this.#isStarted && isObject(usage)) emit({ type: 'usage', usage: readUsage(usage) });
    if (choice?.['error']) this.#end(emit, choice['error']);
  }
}

function isEarlyEnd(providerReason: string | null): boolean {
  const reason = providerReason && classifyFinishReason(providerReason);
  return reason === 'error' || reason === 'length' || reason === 'content-filter';
}

/** Returns the error in a frame's JSON, if it is certain to be one. */
function findFailure(json: unknown): unknown {
  const chunk = toFields(json);
  const { error, choices, usage, x_groq, base_resp, code, object } = chunk;
  if (error) return chunk;
  // Groq and MiniMax put theirs in an otherwise valid chunk.
  const { status_code, status_msg } = toFields(base_resp);
  if (status_code) return { code: status_code, message: status_msg };
  if (toFields(x_groq)['error']) return x_groq;
  if (choices || usage) return undefined;
  if (object === 'error') return json;
  const hasErrorField = Object.keys(chunk).some((name) => ERROR_FIELD_PATTERN.test(name));
  return (hasErrorField || code || Array.isArray(json)) && isErrorBody(json) ? json : undefined;
}

function toStartEvent({ model, created }: Fields): OpenAIEvent {
  return {
    type: 'start',
    ...(isString(model) && model && { model }),
    ...toCreatedAtField(created),
  };
}

/** With `n` > 1 the choices are interleaved, and merging them would corrupt the reply. */
function findFirstChoice(chunk: Fields): Fields | undefined {
  for (const item of readArray(chunk['choices'], 'choices')) {
    const choice = readObject(item, 'choices');
    if (!choice['index']) return choice;
  }
  return undefined;
}

function toErrorEvent(failure: unknown): OpenAIEvent {
  return { type: 'error', error: toServerError(failure) };
}

function readUsage(usage: Fields): Usage {
  const promptDetails = toFields(usage['prompt_tokens_details']);
  return toUsage({
    inputTokens: usage['prompt_tokens'],
    outputTokens: usage['completion_tokens'],
    totalTokens: usage['total_tokens'],
    reasoningTokens: toFields(usage['completion_tokens_details'])['reasoning_tokens'],
    cachedInputTokens:
      promptDetails['cached_tokens'] ??
      usage['prompt_cache_hit_tokens'] ??
      usage['cache_read_input_tokens'],
    cacheWriteTokens:
      promptDetails['cache_write_tokens'] ??
      promptDetails['cache_creation_tokens'] ??
      usage['cache_creation_input_tokens'],
  });
}
