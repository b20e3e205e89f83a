import type { Agent } from '../agent/agent';
import { isOpen } from '../model/messages';
import type { Draft } from '../state/draft';
import { PartialJsonParser } from './partial-json-parser';

/**
 * Returns a copy of `agent` whose tool parts have `partialInput` while their arguments stream.
 *
 * @example
 * provideTurnstream(withPartialInput(aiSdk({ endpoint: '/api/chat' })));
 */
export function withPartialInput<SomeAgent extends Agent>(agent: SomeAgent): SomeAgent {
  const { definition } = agent;
  const trackers = new WeakMap<Draft, InputTracker>();
  const reduce: Agent['definition']['reduce'] = (event, draft) => {
    let tracker = trackers.get(draft);
    if (!tracker) trackers.set(draft, (tracker = new InputTracker(draft)));
    definition.reduce(event, tracker.observedDraft);
    tracker.updateCalls();
  };
  return Object.freeze({
    ...agent,
    definition: { ...definition, reduce },
    with: (options: Parameters<Agent['with']>[0]) => withPartialInput(agent.with(options)),
  });
}

/** Parses the arguments that are streaming in one draft. */
class InputTracker {
  /** Intercepts `appendInput`: slicing each delta from `inputText` would copy all of it. */
  readonly observedDraft: Draft;
  readonly #inputsByCallId = new Map<string, { parser: PartialJsonParser; length: number }>();
  readonly #draft: Draft;

  constructor(draft: Draft) {
    this.#draft = draft;
    const appendInput: Draft['appendInput'] = (callId, delta) => this.#appendInput(callId, delta);
    this.observedDraft = new Proxy(draft, {
      get(target, name) {
        const member: unknown = name === 'appendInput' ? appendInput : Reflect.get(target, name);
        return typeof member === 'function' ? (member.bind(target) as unknown) : member;
      },
    });
  }

  /** Call it after each event, because a copy of a part lacks the non-enumerable property. */
  updateCalls(): void {
    for (const [callId, { parser, length }] of this.#inputsByCallId) {
      if (this.#getStreamingText(callId)?.length !== length) {
        this.#inputsByCallId.delete(callId);
        continue;
      }
      const value = parser.takeSnapshot();
      if (this.#draft.tool(callId)?.partialInput === value) continue;
      this.#draft.updatePart('tool', callId, (call) =>
        Object.defineProperty({ ...call }, 'partialInput', { value }),
      );
    }
  }

  #appendInput(callId: string, delta: string): void {
    this.#draft.appendInput(callId, delta);
    const text = this.#getStreamingText(callId);
    if (text === undefined) return;
    const input = this.#inputsByCallId.get(callId);
    const isContinued = input?.length === text.length - delta.length;
    const parser = isContinued ? input.parser : new PartialJsonParser();
    parser.write(isContinued ? delta : text);
    this.#inputsByCallId.set(callId, { parser, length: text.length });
  }

  #getStreamingText(callId: string): string | undefined {
    const call = this.#draft.tool(callId);
    return call && call.input === undefined && isOpen(call) ? call.inputText : undefined;
  }
}
