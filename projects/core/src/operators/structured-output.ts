import type { StandardSchemaV1 } from '@standard-schema/spec';
import { StreamError, toStreamError } from '../errors/stream-error';
import { formatJsonPath } from '../json/json-path';
import { PartialJsonParser, removeCodeFence } from '../json/partial-json-parser';
import type { Message } from '../model/message';
import type { Reply } from '../model/reply';
import { tryParseJson } from '../util/json';

const MAX_ISSUES = 8;

/** Returns the last text that no tool call interrupts. Earlier text comments on the calls. */
export function getOutputText(messages: readonly Message[]): string {
  const parts = messages.flatMap((message) => message.parts);
  const end = parts.findLastIndex((part) => part.type === 'text' && part.text) + 1;
  const start = parts.slice(0, end).findLastIndex(({ type }) => type === 'tool') + 1;
  return parts
    .slice(start, end)
    .map((part) => (part.type === 'text' ? part.text : ''))
    .join('');
}

/** Returns the JSON value of a complete reply, or throws `invalid_output`. */
export function parseOutput(reply: Reply): unknown {
  const text = removeCodeFence(getOutputText(reply.messages));
  const value = tryParseJson(text);
  if (value !== undefined) return value;
  const parser = createParser(text);
  const problem = text.trim() ? describeSyntaxError(parser) : 'is missing: the reply has no text';
  throw createOutputError(problem, reply, parser.takeSnapshot());
}

/** Resolves with the output of `schema` for `value`, or rejects with `invalid_output`. */
export async function validateOutput<Output>(
  schema: StandardSchemaV1<unknown, Output>,
  value: unknown,
  reply: Reply,
): Promise<Output> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  const issues = result.issues.slice(0, MAX_ISSUES).map(({ path = [], message }) => {
    const keys = path.map((segment) => (typeof segment === 'object' ? segment.key : segment));
    return `at ${formatJsonPath(keys)}: ${message}`;
  });
  throw createOutputError(`does not match the schema ${issues.join('; ')}`, reply, value);
}

/** Throws the error of `observeTurn`, which is a copy, with `partialValue` added. */
export function throwWithPartialValue(error: unknown, partialValue: unknown): never {
  throw Object.assign(toStreamError(error), { partialValue });
}

export function createParser(text: string): PartialJsonParser {
  const parser = new PartialJsonParser();
  parser.write(text);
  return parser;
}

function describeSyntaxError({ isComplete, hasSyntaxError, path }: PartialJsonParser): string {
  if (isComplete) return 'is followed by other text';
  return `is ${hasSyntaxError ? 'invalid' : 'truncated'} at ${path}`;
}

function createOutputError(problem: string, partial: Reply, partialValue: unknown): StreamError {
  const { finishReason = 'stop' } = partial;
  const reason = finishReason === 'stop' ? '' : ` The finish reason is "${finishReason}".`;
  const message = `The reply's JSON ${problem.replace(/\.$/, '')}.${reason}`;
  return new StreamError('invalid_output', message, { retryable: true, partial, partialValue });
}
