import { concatMap, endWith, takeWhile } from 'rxjs';
import type { PlainMessage } from 'turnstream';
import { createSseResponse, sseFrame, type ProtocolServer } from '../respond';
import type { Play } from '../script';

/** Serves one event per token, then `[DONE]`. @param encodeToken - Default: the bare token. */
export function textServer(
  play: Play,
  encodeToken = (token: string): unknown => token,
): ProtocolServer {
  return async (request) => {
    const { messages } = (await request.json().catch(() => ({}))) as { messages?: PlainMessage[] };
    const frames$ = play({ text: messages?.at(-1)?.content ?? '' }).pipe(
      concatMap((step) => {
        if (step.type === 'fail') return [sseFrame(step.message, { event: 'error' })];
        return step.type === 'text' ? [sseFrame(encodeToken(step.delta))] : [];
      }),
      endWith(sseFrame('[DONE]')),
      takeWhile((frame) => !frame.startsWith('event: error'), true),
    );
    return createSseResponse(frames$);
  };
}
