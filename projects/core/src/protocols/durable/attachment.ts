import type { Observable } from 'rxjs';
import { StreamError, toStreamError, type Http } from 'turnstream';
import { downloadFile, toBase64 } from 'turnstream/internal';
import { IDLE_TIMEOUT_MS } from './read-stream';

/** The server's size limit for one attachment, in base64 characters. */
const MAX_ATTACHMENT_LENGTH = 14_680_064;

export const FILE_CAPABILITIES = {
  files: true,
  fileTypes: ['image/*', 'application/pdf'],
  maxFileBytes: (MAX_ATTACHMENT_LENGTH / 4) * 3,
};

/** An image or a PDF, as base64 without a data URL prefix. */
export interface Attachment {
  readonly type: 'image' | 'document';
  readonly data: string;
  readonly mimeType: string;
  readonly filename?: string;
}

export function loadAttachment(http: Http, id: string, attachmentId: string): Observable<Blob> {
  const request = { path: [id, 'attachments', attachmentId], idleTimeoutMs: IDLE_TIMEOUT_MS };
  return downloadFile(http, request, attachmentId);
}

export async function toAttachment(file: Attachment | Blob): Promise<Attachment> {
  if ('data' in file) {
    assertAttachmentSize(file.data.length, file.filename);
    return file;
  }
  const { type: mimeType, size, name: filename } = file as Blob & Partial<File>;
  const isImage = mimeType.startsWith('image/');
  if (!isImage && mimeType !== 'application/pdf') {
    throw new StreamError(
      'invalid_request',
      `send(): ${describeAttachment(filename)} has type "${mimeType}". The server accepts only images and PDFs.`,
    );
  }
  assertAttachmentSize(Math.ceil(size / 3) * 4, filename);
  const data = await toBase64(file).catch((cause: unknown) => {
    throw toStreamError(cause, 'invalid_request');
  });
  return { type: isImage ? 'image' : 'document', data, mimeType, filename };
}

function assertAttachmentSize(base64Length: number, filename: string | undefined): void {
  if (base64Length > MAX_ATTACHMENT_LENGTH) {
    throw new StreamError(
      'too_large',
      `send(): ${describeAttachment(filename)} exceeds the server's limit of 10.5 MiB.`,
    );
  }
}

function describeAttachment(filename: string | undefined): string {
  return filename ? `attachment "${filename}"` : 'an attachment';
}
