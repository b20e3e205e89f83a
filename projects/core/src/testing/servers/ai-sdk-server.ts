import { Subject, endWith, filter, finalize, map, takeUntil, type Observable } from 'rxjs';
import { isObject, isString, type ToolPart } from 'turnstream';
import { fromUiMessages, type AiSdkBody } from 'turnstream/ai-sdk';
import {
  createSseResponse,
  createNoContentResponse,
  sseFrame,
  type ProtocolServer,
} from '../respond';
import type { Play, Prompt, StepResult } from '../script';
import { toChunks } from './ai-sdk-chunks';
import { getLastTurn, shareRun } from './runs';

/**
 * A route that responds with the UI message stream, replays an active run at `<id>/stream` and
 * stops it at `<id>/stop`. The protocol supports neither questions nor declaring client-side tools:
 * pass the tools to a script with `prepareBody: (body, tools) => ({ ...body, tools })`.
 */
export function aiSdkServer(play: Play): ProtocolServer {
  const activeRuns = new Map<string, Observable<string>>();
  const stops$ = new Subject<string>();

  const startRun = (body: AiSdkBody): Observable<string> => {
    stops$.next(body.id);
    const frames$ = toChunks(play(toPrompt(body)), body).pipe(
      map((chunk) => sseFrame(chunk)),
      endWith(sseFrame('[DONE]')),
      takeUntil(stops$.pipe(filter((id) => id === body.id))),
      finalize(() => activeRuns.delete(body.id)),
      shareRun(),
    );
    activeRuns.set(body.id, frames$);
    return frames$;
  };

  return async (request, [id = '', action]) => {
    if (action === 'stop') stops$.next(id);
    const frames$ = action ? activeRuns.get(id) : startRun((await request.json()) as AiSdkBody);
    return frames$
      ? createSseResponse(frames$, { 'x-vercel-ai-ui-message-stream': 'v1' })
      : createNoContentResponse();
  };
}

function toPrompt({ messages, tools }: AiSdkBody): Prompt {
  const { text, files, calls } = getLastTurn(fromUiMessages(messages));
  return {
    text,
    files,
    tools: (Array.isArray(tools) ? tools : []).filter(isObject).map(({ name }) => String(name)),
    results: calls.flatMap(toStepResults),
  };
}

function toStepResults({ name, approval, output, error, native }: ToolPart): StepResult[] {
  if (approval) return [{ type: 'approval', name, approved: approval.approved }];
  const metadata = native?.['toolMetadata'];
  if (!isObject(metadata) || !metadata['page']) return [];
  const result = error ?? output;
  return [{ type: 'call', name, output: isString(result) ? result : JSON.stringify(result) }];
}
