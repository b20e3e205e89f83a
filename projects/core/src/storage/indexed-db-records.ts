import type { Part } from '../model/message';
import { fromDataUrl, toBase64 } from '../util/base64';
import { omit } from '../util/omit';
import type { StoredNode } from './replica';

/* A message in IndexedDB is JSON as in a key-value store, but its files are Blobs in a second record. */

const DATA_URL_HEADER_PATTERN = /^data:[^,]*;base64,/;

export interface FileRecord {
  readonly messageId: string;
  /** By part index. That part's `url` holds only what precedes the data. */
  readonly inlineFiles: ReadonlyMap<number, Blob>;
  /** Of an undelivered message, as they were given to `send`. */
  readonly files: readonly Blob[] | undefined;
}

export function toRecords({ files, ...node }: StoredNode): [json: string, FileRecord | undefined] {
  const { message } = node;
  const inlineFiles = new Map<number, Blob>();
  const parts = message.parts.map((part, index) => {
    const header = getDataUrlHeader(part);
    const blob = header && part.type === 'file' && tryDecode(part.url ?? '', part.mediaType);
    if (!blob) return part;
    inlineFiles.set(index, blob);
    return { ...part, url: header };
  });
  return [
    JSON.stringify({ ...node, message: { ...message, parts } }),
    (files ?? inlineFiles.size) ? { messageId: message.id, inlineFiles, files } : undefined,
  ];
}

export function hasFileParts({ message }: StoredNode): boolean {
  return message.parts.some(({ type }) => type === 'file');
}

/** A client history is sent again with every turn, so its files are needed as `data:` URLs. */
export async function attachFiles(
  node: StoredNode,
  record: FileRecord | undefined,
): Promise<StoredNode> {
  const inlineFile = async (part: Part, index: number): Promise<Part> => {
    const header = getDataUrlHeader(part);
    if (part.type !== 'file' || !header || part.url !== header) return part;
    const blob = record?.inlineFiles.get(index);
    // There was no room for the Blob, or the browser has lost its file.
    const data = blob && (await toBase64(blob).catch(() => undefined));
    return data === undefined
      ? { ...omit(part, 'url'), notStored: true }
      : { ...part, url: header + data };
  };
  const parts = await Promise.all(node.message.parts.map(inlineFile));
  return {
    ...node,
    message: { ...node.message, parts },
    ...(record?.files && { files: record.files }),
  };
}

function getDataUrlHeader(part: Part): string | undefined {
  return part.type === 'file' ? DATA_URL_HEADER_PATTERN.exec(part.url ?? '')?.[0] : undefined;
}

/** An agent's URL may not be valid base64, and is then kept as text. */
function tryDecode(url: string, mediaType: string): Blob | undefined {
  try {
    return fromDataUrl(url, mediaType);
  } catch {
    return undefined;
  }
}
