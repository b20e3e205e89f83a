import { concatMap, endWith, map, takeWhile } from 'rxjs';
import type { PlainMessage } from 'turnstream';
import { streamResponse, type ProtocolServer } from '../respond';
import type { Play, Step } from '../script';

interface Line {
  readonly type: string;
  readonly content?: string;
  readonly names?: readonly string[];
}

export function ndjsonServer(play: Play): ProtocolServer {
  return async (request) => {
    const { messages } = (await request.json()) as { messages: PlainMessage[] };
    const lines$ = play({ text: messages.at(-1)?.content ?? '' }).pipe(
      concatMap(toLines),
      endWith<Line, [Line]>({ type: 'done' }),
      takeWhile(({ type }) => type !== 'error', true),
      map((line) => `${JSON.stringify(line)}\n`),
    );
    return streamResponse(lines$, 'application/x-ndjson');
  };
}

function toLines(step: Step): Line[] {
  if (step.type === 'text') return [{ type: 'text', content: step.delta }];
  if (step.type === 'tool') return [{ type: 'tool', names: [step.name] }];
  return step.type === 'fail' ? [{ type: 'error', content: step.message }] : [];
}
