import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { ToolDescription } from '../model/tool-description';
import { StreamError } from '../errors/stream-error';
import { compact, omit } from '../util/omit';
import { isStandardSchema, parseWithSchema, toJsonSchema } from './standard-schema';
import type { Tool, ToolContext } from './tool';
import type { DefinedTool } from './tool-types';

type JsonSchema = ToolDescription['inputSchema'];

/** The configuration passed to `defineTool`. */
export interface ToolConfig<
  Input = Record<string, unknown>,
  Name extends string = string,
  Output = unknown,
  RawInput = unknown,
> {
  /** Up to 128 letters, digits, `_`, `-` and `.`. */
  readonly name: Name;
  /** The label shown to the user instead of `name`. */
  readonly title?: string;
  /** Tells the model what the tool does, and when to use it. */
  readonly description: string;
  /** A JSON Schema, or a Standard Schema such as Zod's, which also types `execute`. */
  readonly inputSchema?:
    StandardSchemaV1<RawInput, Input> | (JsonSchema & { readonly '~standard'?: never });
  /** The JSON Schema sent to the model, for a Standard Schema that has no converter. */
  readonly jsonSchema?: JsonSchema;
  /** The tool has no side effects, so it runs without confirmation. Default: `false`. */
  readonly readOnly?: boolean;
  /** Returns a value, a Promise, or an Observable whose last value is the result. */
  readonly execute: (input: Input, context: ToolContext) => Output;
}

/**
 * Creates a tool from a function. Arguments are validated before `execute` is called.
 *
 * @example
 * const rename = defineTool({
 *   name: 'rename_project',
 *   description: 'Renames a project.',
 *   inputSchema: z.object({ id: z.string(), name: z.string() }),
 *   execute: ({ id, name }) => projects.rename(id, name),
 * });
 */
export function defineTool<
  Input = Record<string, unknown>,
  Name extends string = string,
  Output = unknown,
  RawInput = unknown,
>(
  config: ToolConfig<Input, Name, Output, RawInput>,
): DefinedTool<{ name: Name; input: unknown extends RawInput ? Input : RawInput; output: Output }> {
  const { name, title, description, inputSchema = { type: 'object', properties: {} } } = config;
  if (typeof name !== 'string' || !/^[\w.-]{1,128}$/.test(name)) {
    throw new StreamError(
      'invalid_request',
      `defineTool(): invalid name "${name}". Use 1 to 128 letters, digits, "_", "-" and ".".`,
    );
  }
  const schema = isStandardSchema(inputSchema)
    ? {
        // Some providers reject a schema that declares `$schema`.
        inputSchema: config.jsonSchema ?? omit(toJsonSchema(inputSchema, name), '$schema'),
        parse: (input: unknown) => parseWithSchema(inputSchema, input),
      }
    : { inputSchema };
  return Object.freeze({
    ...compact({ name, title, description }),
    ...schema,
    readOnly: config.readOnly === true,
    execute: config.execute as Tool['execute'],
  });
}
