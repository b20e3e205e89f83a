import { Validator, type OutputUnit, type Schema } from '@cfworker/json-schema';
import type { Tool } from './tool';

const MAX_ISSUES = 8;

/** Returns `input` if it matches `schema`. Otherwise it throws with the issues. */
export function validateJsonSchema(schema: Tool['inputSchema'], input: unknown): unknown {
  const validator = new Validator(removeDialects(schema), { shortCircuit: false });
  const { valid, errors } = validator.validate(input);
  if (valid) return input;
  throw new Error(errors.filter(isRootCause).slice(0, MAX_ISSUES).map(describeIssue).join(' '));
}

/** The validator throws for an unknown or mixed `$schema`. Without any, it applies draft 2020-12. */
function removeDialects(schema: Tool['inputSchema']): Schema {
  const json = JSON.stringify(schema, (key, value: unknown) =>
    key === '$schema' && typeof value === 'string' ? undefined : value,
  );
  return JSON.parse(json) as Schema;
}

/** These keywords only report that a nested schema failed. */
function isRootCause({ keyword }: OutputUnit): boolean {
  return !['properties', 'items', '$ref'].includes(keyword);
}

function describeIssue({ instanceLocation, error }: OutputUnit): string {
  return instanceLocation === '#' ? error : `${instanceLocation.slice(2)}: ${error}`;
}
