import { tap, type Observable } from 'rxjs';
import { cloneJson } from '../util/clone-json';
import { isObject } from '../util/json';
import { parseArguments } from './parse-arguments';
import type { Tool } from './tool';
import { ToolCallError } from './tool-call-error';

/** Emits the parsed edit. It fails if the tool would receive other values than the user approved. */
export function parseEditedInput(tool: Tool, input: unknown): Observable<unknown> {
  return parseArguments(tool, { input }).pipe(
    tap((parsed) => {
      const parsedJson = cloneJson(parsed);
      if (preservesValues(input, parsedJson)) return;
      throw new ToolCallError(
        'invalid_arguments',
        `Invalid arguments: the tool's schema changes them to ${JSON.stringify(parsedJson)}.`,
      );
    }),
  );
}

/** Whether `parsed` differs from `input` only by added properties, such as a schema's defaults. */
export function preservesValues(input: unknown, parsed: unknown): boolean {
  if (input === parsed) return true;
  if (Array.isArray(input) && Array.isArray(parsed)) {
    return (
      input.length === parsed.length &&
      input.every((item, index) => preservesValues(item, parsed[index]))
    );
  }
  if (!isObject(input) || !isObject(parsed)) return false;
  return Object.keys(input).every((key) => preservesValues(input[key], parsed[key]));
}
