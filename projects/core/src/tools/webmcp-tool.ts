import { StreamError } from '../errors/stream-error';
import { isObject, tryParseJson } from '../util/json';
import { createToolChangedError } from './tool-call-error';
import type { Tool } from './tool';

/* Declared locally, because the published types describe only one of the two input forms. */

export interface ModelContext extends EventTarget {
  getTools(): Promise<readonly ListedTool[]>;
  executeTool(tool: ListedTool, input: unknown, options: { signal: AbortSignal }): Promise<unknown>;
}

export interface ListedTool {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  /** A string in older versions of Chromium. */
  readonly inputSchema?: unknown;
  readonly annotations?: { readonly readOnlyHint?: boolean; readonly consequentialHint?: boolean };
  readonly window?: Window;
}

/** @param isCurrent - Guards against a stale entry, which would run any tool with its name. */
export function toTool(
  context: ModelContext,
  listedTool: ListedTool,
  isCurrent: () => boolean,
): Tool {
  const { name, title, description, annotations } = listedTool;
  return {
    name,
    ...(title && { title }),
    description,
    inputSchema: getInputSchema(listedTool),
    readOnly: annotations?.readOnlyHint === true && !annotations.consequentialHint,
    async execute(input, { signal }) {
      // `toolchange` is dispatched asynchronously. `getTools()` resolves after pending events.
      await context.getTools();
      signal.throwIfAborted();
      if (!isCurrent()) throw createToolChangedError();
      return parseOutput(
        await context.executeTool(listedTool, toCompatibleInput(input), { signal }),
      );
    },
  };
}

function getInputSchema({ name, inputSchema }: ListedTool): Tool['inputSchema'] {
  if (!inputSchema) return { type: 'object', properties: {} };
  const schema = parseStructuredJson(inputSchema);
  if (isObject(schema)) return schema;
  throw new StreamError(
    'tools_unavailable',
    `createWebMCPSource(): the inputSchema of "${name}" is not a JSON object.`,
  );
}

/** Chromium takes an object and the polyfill a JSON string. Trying both could run a tool twice. */
function toCompatibleInput(input: unknown): unknown {
  if (!isObject(input) || Object.hasOwn(input, 'toString')) return input;
  return Object.defineProperty({ ...input }, 'toString', { value: () => JSON.stringify(input) });
}

/** Results are strings, and MCP-style results resolve even when they report an error. */
function parseOutput(text: unknown): unknown {
  const result = text === 'undefined' ? undefined : parseStructuredJson(text);
  if (!isObject(result) || !Array.isArray(result['content'])) return result;
  const texts = result['content'].filter(isTextBlock).map((block) => block.text);
  if (result['isError'] === true) throw new Error(texts.join('\n'));
  const isTextOnly = texts.length === result['content'].length && texts.length > 0;
  return result['structuredContent'] ?? (isTextOnly ? texts.join('\n') : result);
}

function isTextBlock(block: unknown): block is { readonly text: string } {
  return isObject(block) && block['type'] === 'text' && typeof block['text'] === 'string';
}

/** Parses only objects and arrays: strings arrive unquoted, so "42" may be a string. */
function parseStructuredJson(value: unknown): unknown {
  const isJsonLike = typeof value === 'string' && /^\s*[[{]/.test(value);
  return isJsonLike ? (tryParseJson(value) ?? value) : value;
}
