import { catchError, defer, map, type Observable } from 'rxjs';
import { getErrorMessage } from '../errors/stream-error';
import type { ToolPart } from '../model/message';
import { ToolCallError } from './tool-call-error';
import { cloneJson } from '../util/clone-json';
import type { Tool } from './tool';

type CallArguments = Pick<ToolPart, 'input' | 'inputText'>;

/** Emits the validated arguments, or fails with the issues that the model must correct. */
export function parseArguments(tool: Tool, call: CallArguments): Observable<unknown> {
  return defer(() => {
    const input = getInput(call);
    return tool.parse?.(input) ?? validateInput(tool.inputSchema, input);
  }).pipe(
    catchError((cause: unknown) => {
      if (cause instanceof ToolCallError) throw cause;
      throw new ToolCallError('invalid_arguments', `Invalid arguments: ${getErrorMessage(cause)}`);
    }),
  );
}

function getInput({ input, inputText }: CallArguments): unknown {
  if (input !== undefined) return cloneJson(input);
  if (inputText?.trim()) throw new Error('they are not valid JSON.');
  return {};
}

/** Loads the validator on demand, because tools with a Standard Schema never need it. */
export function validateInput(
  inputSchema: Tool['inputSchema'],
  input: unknown,
): Observable<unknown> {
  return defer(() => import('./validate-json-schema')).pipe(
    catchError((cause: unknown) => {
      throw new ToolCallError(
        'execution_failed',
        `The JSON Schema validator failed to load, so the tool did not run: ${getErrorMessage(cause)}`,
      );
    }),
    map(({ validateJsonSchema }) => validateJsonSchema(inputSchema, input)),
  );
}
