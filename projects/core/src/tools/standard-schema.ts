import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { StreamError } from '../errors/stream-error';

export function isStandardSchema(schema: object): schema is StandardSchemaV1 {
  return '~standard' in schema;
}

/** Resolves with the schema's output, or rejects with every issue in one message. */
export async function parseWithSchema(schema: StandardSchemaV1, input: unknown): Promise<unknown> {
  const result = await schema['~standard'].validate(input);
  if (result.issues) throw new Error(result.issues.map(describeIssue).join('; '));
  return result.value;
}

/** Converts the schema's input type, because the model generates the input. */
export function toJsonSchema(schema: StandardSchemaV1, toolName: string): Record<string, unknown> {
  let cause: unknown;
  try {
    const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>;
    const converted = jsonSchema?.input({ target: 'draft-2020-12' });
    if (converted) return converted;
  } catch (error) {
    cause = error;
  }
  throw new StreamError(
    'invalid_request',
    `defineTool(): the inputSchema of "${toolName}" cannot be converted to JSON Schema. Pass jsonSchema too.`,
    { cause },
  );
}

function describeIssue({ message, path = [] }: StandardSchemaV1.Issue): string {
  const keys = path.map((segment) => String(typeof segment === 'object' ? segment.key : segment));
  return keys.length ? `${keys.join('.')}: ${message}` : message;
}
