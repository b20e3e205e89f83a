import { map, type OperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { endCall } from '../model/end-message';
import type { ToolPart } from '../model/message';
import { getToolCalls, isOpen } from '../model/messages';
import { flattenBatches } from '../transport/read-frames';
import { isJsonEqual } from '../util/json';
import { observeTurn, type TurnView } from './observe-turn';
import type { Changes } from './recording-reducer';
import type { StreamEvent } from './reduce-stream-event';

/**
 * Emits a tool part each time it changes, and repeats none after a replay. It fails when the turn
 * does, after emitting the final status of each unfinished call.
 */
export function selectToolCalls<Event extends AgentEvent, Extra extends object>(
  agent: Agent<Event, Extra>,
): OperatorFunction<StreamEvent<NoInfer<Event>>, ToolPart> {
  return observeTurn(agent, (changes$, turn) => {
    const tracker = new CallTracker(turn);
    return changes$.pipe(
      map((changes) => tracker.getChangedCalls(changes)),
      flattenBatches(),
    );
  });
}

class CallTracker {
  /** By `getCallKey`. */
  readonly #emittedCalls = new Map<string, ToolPart>();
  /** The calls that were removed, and have not reached their emitted state again. */
  readonly #replayedKeys = new Set<string>();
  /** The number of calls in the reply that have each id. Some providers reuse ids. */
  readonly #countsById = new Map<string, number>();
  readonly #turn: TurnView;

  constructor(turn: TurnView) {
    this.#turn = turn;
  }

  getChangedCalls({ callIds, hasMessageEdit, hasRestart, ending }: Changes): ToolPart[] {
    if (hasRestart) for (const key of this.#emittedCalls.keys()) this.#replayedKeys.add(key);
    const calls = hasMessageEdit ? this.#readAllCalls(!!ending) : this.#readCalls(callIds);
    return [...calls].flatMap(([key, call]) => {
      if (!this.#isNewState(key, call, !!ending)) return [];
      // The reducer appends arguments in place. A spread would omit `partialInput`.
      const copy = Object.defineProperties({}, Object.getOwnPropertyDescriptors(call)) as ToolPart;
      this.#emittedCalls.set(key, copy);
      return [copy];
    });
  }

  #readCalls(ids: readonly string[]): Map<string, ToolPart> {
    const turn = this.#turn;
    const countsById = this.#countsById;
    const calls = new Map<string, ToolPart>();
    for (const id of ids) {
      const location = turn.transcript.locatePart('tool', id);
      const message = location && turn.transcript.messages[location.messageIndex];
      if (!message || !turn.getReplyMessages().includes(message)) continue;
      const count = countsById.get(id) ?? 1;
      countsById.set(id, count);
      calls.set(getCallKey(id, count), location.part);
    }
    return calls;
  }

  #readAllCalls(hasEnded: boolean): Map<string, ToolPart> {
    const countsById = this.#countsById;
    const calls = new Map<string, ToolPart>();
    countsById.clear();
    for (const call of getToolCalls(this.#turn.getReplyMessages())) {
      const count = (countsById.get(call.id) ?? 0) + 1;
      countsById.set(call.id, count);
      calls.set(getCallKey(call.id, count), call);
    }
    for (const [key, call] of this.#emittedCalls) {
      if (calls.has(key)) continue;
      this.#replayedKeys.add(key);
      if (hasEnded) calls.set(key, endCall(call, 'interrupted'));
    }
    return calls;
  }

  #isNewState(key: string, call: ToolPart, hasEnded: boolean): boolean {
    const emittedCall = this.#emittedCalls.get(key);
    if (!emittedCall) return true;
    const isEqual = isJsonEqual(emittedCall, call);
    if (this.#replayedKeys.has(key) && !isEqual) {
      if (!isOpen(emittedCall) || !(hasEnded || hasProgressed(emittedCall, call))) return false;
    }
    this.#replayedKeys.delete(key);
    return !isEqual;
  }
}

function getCallKey(id: string, occurrence: number): string {
  return `${occurrence}:${id}`;
}

function hasProgressed(previous: ToolPart, call: ToolPart): boolean {
  if (!isOpen(call)) return true;
  if (previous.input !== undefined) return false;
  return (
    call.input !== undefined || (call.inputText ?? '').length > (previous.inputText ?? '').length
  );
}
