import type { StandardSchemaV1 } from '@standard-schema/spec';
import { catchError, concatWith, defer, ignoreElements, tap, type OperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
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

/**
 * Emits the reply's JSON once, validated by a Standard Schema. It fails when the turn does, and
 * with `invalid_output` if the JSON is truncated or invalid. Each error has a `partialValue`.
 *
 * @example
 * agent.turn(messages).pipe(collectObject(agent, z.object({ city: z.string() })));
 */
export function collectObject<Event extends AgentEvent, Extra extends object, Output>(
  agent: Agent<Event, Extra>,
  schema: StandardSchemaV1<unknown, Output>,
): OperatorFunction<StreamEvent<NoInfer<Event>>, Output> {
  return observeTurn(agent, (changes$, turn) => {
    let outputText = '';
    return changes$.pipe(
      trackText(turn, getOutputText),
      tap(({ text, isReplacement }) => (outputText = isReplacement ? text : outputText + text)),
      ignoreElements(),
      catchError((error: unknown) =>
        throwWithPartialValue(error, createParser(outputText).takeSnapshot()),
      ),
      concatWith(
        defer(() => {
          const reply = turn.getReply();
          return validateOutput(schema, parseOutput(reply), reply);
        }),
      ),
    );
  });
}
