import { isObject, isString } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { RuntimePolicy, UploadedFile } from 'turnstream/runtime';
import {
  createSseResponse,
  createNoContentResponse,
  withHeartbeats,
  type ProtocolServer,
} from '../respond';
import type { Play } from '../script';
import { StoredConversation } from './runtime-conversation';

type Body = Readonly<Record<string, unknown>>;
/** A successful mutation returns a response factory, to replay for a repeated idempotency key. */
type MutationResult = Response | (() => Response);

const POLICY: RuntimePolicy = {
  capabilities: { interactions: true, approvals: true, files: true, downloads: true },
};
const PAGE_SIZE = 20;

/** An in-memory server for every runtime route. */
export function runtimeServer(play: Play): ProtocolServer {
  const conversations = new Map<string, StoredConversation>();
  const files = new Map<unknown, UploadedFile>();
  const blobs = new Map<unknown, Blob>();
  const mutationsByKey = new Map<
    string,
    { readonly serializedBody: string; readonly createResponse: () => Response }
  >();

  const handleGet = (request: Request, [root, ref, action]: readonly string[]): Response => {
    if (root === 'policy') return Response.json(POLICY);
    if (root === 'files') return createDownloadResponse(blobs.get(ref));
    if (root !== 'conversations') return createErrorResponse(404, 'route_not_found');
    if (ref === undefined) {
      return listConversations([...conversations.values()], new URL(request.url));
    }
    const conversation = conversations.get(ref);
    if (!conversation) return createErrorResponse(404, 'conversation_not_found');
    if (action === 'messages') {
      return Response.json({ messages: conversation.messages, outputModules: [] });
    }
    if (action !== 'stream') return createErrorResponse(404, 'route_not_found');
    const frames$ = conversation.replayTurn(request.headers.get('last-event-id'));
    return frames$ ? createSseResponse(frames$.pipe(withHeartbeats())) : createNoContentResponse();
  };

  const handleUpload = ({ blob, ...metadata }: Body): MutationResult => {
    const file = { ...metadata, fileRef: `file_${createId()}` };
    blobs.set(file.fileRef, blob as Blob);
    files.set(file.fileRef, file);
    return () => Response.json(file, { status: 201 });
  };

  const createConversation = ({ title }: Body): MutationResult => {
    const conversation = new StoredConversation(play, isString(title) ? title : undefined);
    conversations.set(conversation.summary.conversationRef, conversation);
    return () => Response.json(conversation.summary, { status: 201 });
  };

  const handleSend = (
    conversation: StoredConversation,
    { content, fileRefs }: Body,
    key?: string,
  ): MutationResult => {
    const refs: unknown[] = Array.isArray(fileRefs) ? fileRefs : [];
    const attachedFiles = refs.flatMap((ref) => files.get(ref) ?? []);
    if (!isString(content)) return createErrorResponse(400, 'content_missing');
    if (attachedFiles.length < refs.length) return createErrorResponse(422, 'file_not_found');
    const frames$ = conversation.send(content, attachedFiles, key);
    return () => createSseResponse(frames$.pipe(withHeartbeats()));
  };

  const handleMutation = (path: readonly string[], body: Body, key?: string): MutationResult => {
    const [root, ref, action, requestRef = ''] = path;
    if (root === 'files') return handleUpload(body);
    if (root !== 'conversations') return createErrorResponse(404, 'route_not_found');
    if (ref === undefined) return createConversation(body);
    const conversation = conversations.get(ref);
    if (!conversation) return createErrorResponse(404, 'conversation_not_found');
    if (action === 'messages') return handleSend(conversation, body, key);
    if (!isValidAnswer(action, body)) return createErrorResponse(400, 'invalid_answer');
    return conversation.resolveRequest(requestRef, body)
      ? createNoContentResponse
      : createErrorResponse(409, 'request_not_open');
  };

  return async (request, path) => {
    if (request.method === 'GET') return handleGet(request, path);
    const body = await readBody(request, path).catch(() => undefined);
    if (!isObject(body)) return createErrorResponse(400, 'invalid_body');

    const key = request.headers.get('idempotency-key') ?? undefined;
    const scopedKey = JSON.stringify([path, key ?? createId()]);
    const serializedBody = JSON.stringify(body);
    const previousMutation = mutationsByKey.get(scopedKey);
    if (previousMutation) {
      return previousMutation.serializedBody === serializedBody
        ? previousMutation.createResponse()
        : createErrorResponse(409, 'key_reused');
    }
    const result = handleMutation(path, body, key);
    if (typeof result !== 'function') return result;
    mutationsByKey.set(scopedKey, { serializedBody, createResponse: result });
    return result();
  };
}

async function readBody(request: Request, [root]: readonly string[]): Promise<unknown> {
  if (root !== 'files') return request.json();
  const file = (await request.formData()).get('file');
  if (file === null || isString(file)) return undefined;
  return { name: file.name, mediaType: file.type, size: file.size, blob: file };
}

/** The uploaded media type is not echoed, so that a browser never renders an upload as a page. */
function createDownloadResponse(blob: Blob | undefined): Response {
  if (!blob) return createErrorResponse(404, 'file_not_found');
  return new Response(blob, { headers: { 'content-type': 'application/octet-stream' } });
}

function isValidAnswer(action: string | undefined, { response, decision }: Body): boolean {
  if (action === 'interactions') return isObject(response);
  return action === 'approvals' && (decision === 'approved' || decision === 'denied');
}

/**
 * Lists newest first. The cursor is an index from the oldest, so a new conversation shifts no page.
 */
function listConversations(
  conversations: readonly StoredConversation[],
  { searchParams }: URL,
): Response {
  const end = Number(searchParams.get('cursor') ?? conversations.length);
  const start = Math.max(0, end - PAGE_SIZE);
  return Response.json({
    conversations: conversations
      .slice(start, end)
      .map(({ summary }) => summary)
      .reverse(),
    nextCursor: start ? `${start}` : undefined,
  });
}

function createErrorResponse(status: number, code: string): Response {
  const message = code.replaceAll('_', ' ');
  return Response.json({ error: { code, message, retryable: false } }, { status });
}
