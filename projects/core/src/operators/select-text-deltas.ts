import { filter, map, type OperatorFunction } from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { StreamError } from '../errors/stream-error';
import { textOf } from '../model/messages';
import { observeTurn } from './observe-turn';
import { trackText } from './text-tracker';
import type { StreamEvent } from './reduce-stream-event';

/**
 * Emits the reply's text in deltas that concatenate to `reply.text`, and repeats none after a
 * replay. It fails when the turn does, and with `conflict` if the agent replaces emitted text.
 *
 * @example
 * agent.turn(messages).pipe(reconnect(), selectTextDeltas(agent));
 */
export function selectTextDeltas<Event extends AgentEvent, Extra extends object>(
  agent: Agent<Event, Extra>,
): OperatorFunction<StreamEvent<NoInfer<Event>>, string> {
  return observeTurn(agent, (changes$, turn) => {
    let emittedText = '';
    return changes$.pipe(
      trackText(turn, textOf),
      filter(({ text, isReplacement }) => {
        if (!isReplacement) return true;
        if (isSameWording(text, emittedText)) return false;
        throw new StreamError(
          'conflict',
          'selectTextDeltas(): the agent replaced text that was already emitted. Use reduceToState() for an agent that rewrites its reply.',
          { partial: turn.getReply() },
        );
      }),
      map(({ text }) => {
        emittedText += text;
        return text;
      }),
    );
  });
}

/** Servers often trim or rejoin the final text. Only a space that the deltas lack makes them wrong. */
function isSameWording(text: string, emittedText: string): boolean {
  const [words, emittedWords] = [splitWords(text), splitWords(emittedText)];
  return words.length <= emittedWords.length && words.join('') === emittedWords.join('');
}

function splitWords(text: string): string[] {
  return text.trim().split(/\s+/);
}
