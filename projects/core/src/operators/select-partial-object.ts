import type { StandardSchemaV1 } from '@standard-schema/spec';
import {
  catchError,
  concat,
  concatWith,
  defer,
  filter,
  from,
  ignoreElements,
  tap,
  type OperatorFunction,
} from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { isJsonEqual } from '../util/json';
import { emitPerBurst } from './emit-per-burst';
import { observeTurn } from './observe-turn';
import {
  createParser,
  getOutputText,
  parseOutput,
  throwWithPartialValue,
  validateOutput,
} from './structured-output';
import { trackText } from './text-tracker';
import type { StreamEvent } from './reduce-stream-event';

/** A JSON value that is still streaming: any member may be missing, and any string a prefix. */
export type PartialValue<T> = T extends string
  ? string
  : T extends readonly (infer Item)[]
    ? readonly PartialValue<Item>[]
    : T extends object
      ? { readonly [Key in keyof T]?: PartialValue<T[Key]> }
      : T;

/**
 * Emits the reply's JSON as it grows, once per synchronous burst of events. Values are immutable,
 * and unchanged subtrees keep their identity. It fails as {@link collectObject} does.
 *
 * @param schema - Types the emitted values, and validates the last. Its transforms are not applied.
 */
export function selectPartialObject<Event extends AgentEvent, Extra extends object, Input>(
  agent: Agent<Event, Extra>,
  schema?: StandardSchemaV1<Input, unknown>,
): OperatorFunction<StreamEvent<NoInfer<Event>>, PartialValue<Input>> {
  const selectValues = observeTurn(agent, (changes$, turn) => {
    let parser = createParser('');
    // The last value comes from `JSON.parse`, which also knows where a top-level number ends.
    const end$ = defer(() => {
      const reply = turn.getReply();
      const value = parseOutput(reply);
      return concat(
        isJsonEqual(parser.takeSnapshot(), value) ? [] : [value],
        schema ? from(validateOutput(schema, value, reply)).pipe(ignoreElements()) : [],
      );
    });
    return changes$.pipe(
      trackText(turn, getOutputText),
      tap(({ text, isReplacement }) => {
        if (isReplacement) parser = createParser(text);
        else parser.write(text);
      }),
      emitPerBurst(() => parser.takeSnapshot()),
      filter((value) => value !== undefined),
      catchError((error: unknown) => throwWithPartialValue(error, parser.takeSnapshot())),
      concatWith(end$),
    );
  });
  return selectValues as OperatorFunction<StreamEvent<Event>, PartialValue<Input>>;
}
