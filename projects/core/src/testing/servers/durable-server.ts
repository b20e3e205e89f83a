import { firstValueFrom, map, merge, startWith, timer } from 'rxjs';
import { createId } from 'turnstream/internal';
import type { Snapshot } from 'turnstream/durable';
import { createSseResponse, sseFrame, withHeartbeats, type ProtocolServer } from '../respond';
import type { Play } from '../script';
import { DurableLog, type Delivery } from './durable-log';

const LONG_POLL_TIMEOUT_MS = 30_000;

/**
 * An in-memory server for the Flue 2 protocol. A send during a reply is queued, never joined to it.
 */
export function durableServer(play: Play): ProtocolServer {
  const logs = new Map<string, DurableLog>();
  const submissionIdsByKey = new Map<string, string>();

  const handleSend = (id: string, delivery: Delivery & { idempotencyKey?: string }): Response => {
    const key = `${id} ${delivery.idempotencyKey ?? createId()}`;
    const existingSubmissionId = submissionIdsByKey.get(key);
    if (existingSubmissionId) {
      return Response.json(
        { submissionId: existingSubmissionId, offset: '-1', deduplicated: true },
        { status: 202 },
      );
    }
    const log = logs.get(id) ?? new DurableLog(play);
    const admission = { submissionId: `sub_${createId()}`, offset: log.offset };
    logs.set(id, log);
    submissionIdsByKey.set(key, admission.submissionId);
    log.submit(admission.submissionId, delivery);
    return Response.json(admission, { status: 202 });
  };

  return async (request, [id = '', action, attachmentId = '']) => {
    const log = logs.get(id);
    const query = new URL(request.url).searchParams;
    if (action === 'abort') return Response.json({ aborted: log?.abort() ?? false });
    if (request.method === 'POST') return handleSend(id, (await request.json()) as Delivery);
    if (!log) return createErrorResponse(404, 'stream_not_found');
    if (action === 'attachments') return handleDownload(log, attachmentId);
    return query.get('view') === 'updates' ? handleUpdates(log, query) : handleHistory(log, query);
  };
}

function handleHistory(log: DurableLog, query: URLSearchParams): Response {
  const snapshot: Snapshot = { ...log.createSnapshot(), incarnation: log.incarnation };
  const [limit, before, from] = ['limit', 'before', 'from'].map((name) => query.get(name));
  if (!(limit ?? before ?? from)) return Response.json(snapshot);

  const [incarnation, position] = (before ?? from)?.split('.') ?? [log.incarnation];
  if (incarnation !== log.incarnation) return createErrorResponse(410, 'history_cursor_not_found');
  const end = before ? Number(position) : snapshot.messages.length;
  const start = from ? Number(position) : Math.max(0, end - Number(limit ?? end));
  const page = {
    messages: snapshot.messages.slice(start, end),
    before: start ? `${incarnation}.${start}` : null,
  };
  return Response.json(
    before ? { conversationId: snapshot.conversationId, ...page } : { ...snapshot, ...page },
  );
}

async function handleUpdates(log: DurableLog, query: URLSearchParams): Promise<Response> {
  let nextIndex = Number(query.get('offset')) + 1;
  if (nextIndex > log.chunks.length) return createErrorResponse(416, 'stream_offset_gone');
  const checkpoint = { type: 'stream-checkpoint', incarnation: log.incarnation };

  if (query.get('live') === 'sse') {
    const frames$ = log.appended$.pipe(
      startWith(undefined),
      map(() => {
        const chunks = log.chunks.slice(nextIndex);
        nextIndex += chunks.length;
        const controlFrame = sseFrame(
          { streamNextOffset: log.offset, upToDate: true },
          { event: 'control' },
        );
        return chunks.length ? sseFrame(chunks, { event: 'data' }) + controlFrame : controlFrame;
      }),
      startWith(sseFrame([checkpoint], { event: 'data' })),
      withHeartbeats(),
    );
    return createSseResponse(frames$);
  }

  if (query.has('live') && nextIndex === log.chunks.length) {
    await firstValueFrom(merge(log.appended$, timer(LONG_POLL_TIMEOUT_MS)));
  }
  return Response.json([checkpoint, ...log.chunks.slice(nextIndex)], {
    headers: { 'stream-next-offset': log.offset, 'stream-up-to-date': 'true' },
  });
}

function handleDownload(log: DurableLog, id: string): Response {
  const attachment = log.attachments.get(id);
  if (!attachment) return createErrorResponse(404, 'attachment_not_found');
  const bytes = Uint8Array.from(atob(attachment.data), (character) => character.charCodeAt(0));
  return new Response(bytes, { headers: { 'content-type': attachment.mimeType } });
}

function createErrorResponse(status: number, type: string): Response {
  return Response.json({ error: { type, message: type.replaceAll('_', ' ') } }, { status });
}
