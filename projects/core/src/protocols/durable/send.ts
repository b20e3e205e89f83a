import { concatMap, defer, map, type Observable } from 'rxjs';
import { StreamError, isObject, type Http, type Part } from 'turnstream';
import { compact, createId } from 'turnstream/internal';
import { toAttachment, type Attachment } from './attachment';
import { IDLE_TIMEOUT_MS } from './read-stream';
import { readAdmission } from './decode';
import type { Admission } from './wire';

/** Flue accepts a longer text, but can never store it, and the conversation stays blocked. */
const MAX_TEXT_LENGTH = 12_000_000;

/** A user message, or an application signal, which the agent reads but which is not rendered. */
export type DeliveredMessage =
  | {
      readonly kind: 'user';
      readonly body: string;
      readonly attachments?: readonly (Attachment | Blob)[];
    }
  | {
      readonly kind: 'signal';
      readonly type: string;
      readonly body: string;
      readonly attributes?: Readonly<Record<string, string>>;
      readonly tagName?: string;
    };

/** Options of a send, which Flue 2 honours. */
export interface DurableSendOptions {
  /** Sends with the same key and message are deduplicated into one turn. */
  readonly idempotencyKey?: string;
  /** `null` only creates the conversation, and a string only continues that instance of it. */
  readonly uid?: string | null;
  /** Passed to the agent by the send that creates the conversation. */
  readonly initialData?: unknown;
}

/** The server's protocol variant. Only `flue-1-beta` must be set explicitly. */
export type Dialect = 'flue-2' | 'bapx' | 'flue-1-beta';

/** Posts a message. Retries automatically only for Flue 2, which is known to deduplicate sends. */
export function sendMessage(
  http: Http,
  id: string,
  message: string | DeliveredMessage,
  { idempotencyKey, uid, initialData }: DurableSendOptions,
  dialect: Dialect | undefined,
): Observable<Admission> {
  const isIdempotent = dialect === 'flue-2';
  return defer(() =>
    toBody(typeof message === 'string' ? { kind: 'user', body: message } : message, dialect),
  ).pipe(
    concatMap((body) =>
      http.json({
        path: [id],
        body: {
          ...body,
          idempotencyKey: idempotencyKey ?? (isIdempotent ? createId() : undefined),
          uid,
          initialData,
        },
        idempotent: isIdempotent,
        idleTimeoutMs: isIdempotent ? IDLE_TIMEOUT_MS : undefined,
      }),
    ),
    map((response) => {
      // `streamUrl` is omitted: it is wrong behind a proxy, and must not receive credentials.
      const { submissionId, offset, uid: instanceUid, deduplicated } = readAdmission(response);
      return compact({ id, submissionId, offset, uid: instanceUid, deduplicated });
    }),
  );
}

export function abortSubmissions(http: Http, id: string): Observable<{ aborted: boolean }> {
  return http
    .json({ method: 'POST', path: [id, 'abort'], idempotent: true, idleTimeoutMs: IDLE_TIMEOUT_MS })
    .pipe(map((response) => ({ aborted: isObject(response) && response['aborted'] === true })));
}

/** Returns the parts to render until the server echoes `message`. */
export function toOptimisticParts(message: DeliveredMessage): Part[] | undefined {
  if (message.kind !== 'user') return undefined;
  const files = (message.attachments ?? []).map((file): Part => {
    const name = 'data' in file ? file.filename : (file as Partial<File>).name;
    return compact({ type: 'file', mediaType: 'data' in file ? file.mimeType : file.type, name });
  });
  return [{ type: 'text', text: message.body }, ...files];
}

async function toBody(message: DeliveredMessage, dialect: Dialect | undefined): Promise<object> {
  const isBeta = dialect === 'flue-1-beta';
  if (JSON.stringify(message.body).length > MAX_TEXT_LENGTH) {
    throw new StreamError(
      'too_large',
      `send(): message.body exceeds the server's limit of ${MAX_TEXT_LENGTH} characters.`,
    );
  }
  if (message.kind !== 'user') {
    if (isBeta) {
      throw new StreamError(
        'capability_disabled',
        'send(): dialect "flue-1-beta" does not support kind "signal".',
      );
    }
    return message;
  }
  const files = message.attachments ?? [];
  const attachments = files.length ? await Promise.all(files.map(toAttachment)) : undefined;
  return isBeta ? { message: message.body, images: attachments } : { ...message, attachments };
}
