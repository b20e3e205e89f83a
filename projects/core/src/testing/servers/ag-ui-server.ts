import { map, skip, type Observable } from 'rxjs';
import { isObject, type ToolPart } from 'turnstream';
import { fromAgUiMessages, type AgUiWireEvent, type RunAgentInput } from 'turnstream/ag-ui';
import {
  createSseResponse,
  createNoContentResponse,
  sseFrame,
  type ProtocolServer,
} from '../respond';
import type { Play, StepResult } from '../script';
import { createResultEvent, toEvents } from './ag-ui-events';
import { getLastTurn, shareRun } from './runs';

const MAX_CACHE_ENTRIES = 100;

/**
 * An AG-UI endpoint whose events have ids. A POST with `Last-Event-ID` resumes its run. Sources
 * and artifacts are sent as activities, and a tool error as a result that starts with "Error:".
 */
export function agUiServer(play: Play): ProtocolServer {
  const runs = new Map<string, Observable<string>>();
  /**
   * Keyed by user message id. Stored here because the history omits the responses to interrupts.
   */
  const resultsByTurnId = new Map<string, Map<string, StepResult>>();

  const startRun = (input: RunAgentInput): Observable<string> => {
    const messages = fromAgUiMessages(input.messages);
    const { userMessage, text, files, calls } = getLastTurn(messages);
    const turnId = userMessage?.id ?? '';
    const isFirstRun = userMessage === messages.at(-1) && !input.resume?.some(isResolved);
    const results =
      (isFirstRun ? undefined : resultsByTurnId.get(turnId)) ?? new Map<string, StepResult>();
    setCacheEntry(resultsByTurnId, turnId, results);

    const initialEvents: AgUiWireEvent[] = [];
    for (const { interruptId: id, payload } of input.resume?.filter(isResolved) ?? []) {
      const answer = isObject(payload) ? payload : {};
      const call = calls.find((toolCall) => toolCall.id === id);
      const approved = answer['approved'] === true;
      results.set(
        id,
        call ? { type: 'approval', name: call.name, approved } : { type: 'question', answer },
      );
      if (call) {
        initialEvents.push(
          createResultEvent(id, approved ? getCallMetadata(call)['output'] : 'Declined.'),
        );
      }
    }
    for (const call of calls.filter((toolCall) => getCallMetadata(toolCall)['page'])) {
      results.set(call.id, { type: 'call', name: call.name, output: String(call.output) });
    }

    const steps$ = play({
      text,
      files,
      tools: input.tools.map(({ name }) => name),
      results: [...results.values()],
    });
    return toEvents(steps$, input, initialEvents).pipe(
      map((event, index) => sseFrame(event, { id: String(index + 1) })),
      shareRun(),
    );
  };

  return async (request) => {
    const input = (await request.json()) as RunAgentInput;
    const receivedCount = Number(request.headers.get('last-event-id'));
    if (!receivedCount) setCacheEntry(runs, input.runId, startRun(input));
    const frames$ = runs.get(input.runId);
    return frames$
      ? createSseResponse(frames$.pipe(skip(receivedCount)))
      : createNoContentResponse();
  };
}

function isResolved({ status }: { readonly status: string }): boolean {
  return status === 'resolved';
}

function getCallMetadata({ native }: ToolPart): Readonly<Record<string, unknown>> {
  const metadata = native?.['metadata'];
  return isObject(metadata) ? metadata : {};
}

function setCacheEntry<Value>(cache: Map<string, Value>, key: string, value: Value): void {
  cache.set(key, value);
  for (const evictedKey of [...cache.keys()].slice(0, -MAX_CACHE_ENTRIES)) cache.delete(evictedKey);
}
