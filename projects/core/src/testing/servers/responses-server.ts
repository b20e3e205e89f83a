import { Subject, filter, map, skip, takeUntil, type Observable } from 'rxjs';
import { isString } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { ResponsesItem } from 'turnstream/openai-responses';
import { createSseResponse, sseFrame, type ProtocolServer } from '../respond';
import type { Play } from '../script';
import { ResponseWriter } from './responses-events';
import {
  getApprovedRequests,
  getValidationError,
  toPrompt,
  type ResponsesRequest,
} from './responses-request';
import { shareRun } from './runs';

interface StoredResponse {
  readonly input: readonly ResponsesItem[];
  readonly writer: ResponseWriter;
  /** Present for a background response. */
  readonly frames$: Observable<string> | undefined;
}

/** Serves the Responses API, with `previous_response_id`, background streams and cancellation. */
export function responsesServer(play: Play): ProtocolServer {
  const storedResponses = new Map<string, StoredResponse>();
  const approvalOutputs = new Map<unknown, unknown>();
  const cancellations$ = new Subject<string>();

  const createResponse = (body: ResponsesRequest): Response => {
    const {
      input,
      model = 'scripted',
      store = true,
      background,
      previous_response_id: previousId,
    } = body;
    if (!input) return createErrorResponse(400, 'The request body must be JSON with `input`.');
    const previous = storedResponses.get(previousId ?? '');
    if (previousId && !previous) {
      return createErrorResponse(
        400,
        `No response has the id "${previousId}".`,
        'previous_response_not_found',
      );
    }
    const items = [
      ...(previous ? [...previous.input, ...previous.writer.output] : []),
      ...(isString(input) ? [{ type: 'message', role: 'user', content: input }] : input),
    ];
    const message = getValidationError(items);
    if (message) return createErrorResponse(400, message);

    const id = `resp_${createId()}`;
    const fields = {
      id,
      object: 'response',
      created_at: Math.floor(Date.now() / 1000),
      model,
      store,
    };
    const writer = new ResponseWriter(fields, approvalOutputs);
    const run$ = writer.writeEvents(play(toPrompt(items, body)), getApprovedRequests(items)).pipe(
      map((event, index) => sseFrame({ ...event, sequence_number: index }, { event: event.type })),
      takeUntil(cancellations$.pipe(filter((cancelledId) => cancelledId === id))),
    );
    const frames$ = background ? run$.pipe(shareRun()) : undefined;
    if (store) storedResponses.set(id, { input: items, writer, frames$ });
    return createSseResponse(frames$ ?? run$);
  };

  return async (request, path) => {
    // OpenAI's client appends `/responses` to its base URL.
    const [id, action] = path.filter((segment) => segment && segment !== 'responses');
    if (!id) return createResponse((await request.json().catch(() => ({}))) as ResponsesRequest);
    const { writer, frames$ } = storedResponses.get(id) ?? {};
    const { searchParams } = new URL(request.url);
    if (!writer) return createErrorResponse(404, `No response has the id "${id}".`);
    if (!action && !searchParams.has('stream')) return Response.json(writer.getResource());
    if (!frames$) {
      return createErrorResponse(404, `The response "${id}" is not a background response.`);
    }
    if (!action) {
      return createSseResponse(
        frames$.pipe(skip(Number(searchParams.get('starting_after') ?? -1) + 1)),
      );
    }
    if (writer.status === 'in_progress') writer.status = 'cancelled';
    cancellations$.next(id);
    return Response.json(writer.getResource());
  };
}

function createErrorResponse(status: number, message: string, code?: string): Response {
  return Response.json({ error: { message, type: 'invalid_request_error', code } }, { status });
}
