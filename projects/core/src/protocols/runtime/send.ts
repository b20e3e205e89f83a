import { concat, connect, concatMap, map, merge, of, toArray, type Observable } from 'rxjs';
import type { RunRequest } from 'turnstream';
import { compact, omit } from 'turnstream/internal';
import type { Client } from './client';
import type { RuntimeConversationEvent } from './events';
import type { RuntimeExtra } from './extra';
import type { RuntimeSendOptions } from './inputs';

type SendRequest = RunRequest<RuntimeExtra, RuntimeSendOptions>;
type FileUploadedEvent = Extract<RuntimeConversationEvent, { type: 'file:uploaded' }>;

/**
 * Creates the conversation if there is none, uploads the files, and streams the turn. All
 * idempotency keys derive from the message's key, so that a retry repeats none of these steps.
 */
export function sendMessage(
  client: Client,
  request: SendRequest,
): Observable<RuntimeConversationEvent> {
  const { state, options, idempotencyKey } = request;
  if (state.id !== null) return sendToConversation(state.id, client, request);
  return client
    .createConversation(
      compact({ title: options.title, idempotencyKey: `${idempotencyKey}-conversation` }),
    )
    .pipe(
      concatMap((conversation) =>
        concat(
          of({ type: 'conversation:created', conversation } as const),
          sendToConversation(conversation.conversationRef, client, request),
        ),
      ),
    );
}

function sendToConversation(
  conversationRef: string,
  client: Client,
  request: SendRequest,
): Observable<RuntimeConversationEvent> {
  const { input, options, idempotencyKey } = request;
  const uploadedRefs = getUploadedRefs(request);
  const streamTurn = (
    newUploads: readonly FileUploadedEvent[],
  ): Observable<RuntimeConversationEvent> => {
    const fileRefs = [
      ...(options.fileRefs ?? []),
      ...uploadedRefs,
      ...newUploads.map((event) => event.file.fileRef),
    ];
    return client.streamMessage({
      ...omit(options, 'title'),
      ...(fileRefs.length > 0 && { fileRefs }),
      conversationRef,
      content: input.text,
      idempotencyKey,
    });
  };
  if (uploadedRefs.length >= input.files.length) return streamTurn([]);
  return uploadFiles(uploadedRefs.length, client, request).pipe(
    connect((uploads$) => merge(uploads$, uploads$.pipe(toArray(), concatMap(streamTurn)))),
  );
}

/** Uploads sequentially, so that a failure does not cancel another upload in progress. */
function uploadFiles(
  startIndex: number,
  client: Client,
  request: SendRequest,
): Observable<FileUploadedEvent> {
  const { input, messageId, idempotencyKey } = request;
  const uploads = input.files.map((blob, index) =>
    client
      .uploadFile({ file: blob, idempotencyKey: `${idempotencyKey}-file-${index}` })
      .pipe(map((file): FileUploadedEvent => ({ type: 'file:uploaded', messageId, index, file }))),
  );
  return concat(...uploads.slice(startIndex));
}

/** Returns the refs of the files that an earlier attempt to send this message uploaded. */
function getUploadedRefs({ state, messageId }: SendRequest): string[] {
  const parts = state.messages.findLast(({ id }) => id === messageId)?.parts ?? [];
  return parts.flatMap(({ type, id }) => (type === 'file' && id ? [id] : []));
}
