import { arrayOf, isString, objectOf } from '../transport/decode';
import { fromDataUrl, toBase64 } from '../util/base64';
import type { StoredNode } from './replica';

/* A key-value store holds only text, so it has the files of drafts and unsent messages as data URLs. */

export interface EncodedFile {
  /** Missing for a Blob. */
  readonly name?: string | undefined;
  readonly type: string;
  readonly url: string;
}

/** Reading a file is asynchronous, and serialising a node is not. */
const encodedFiles = /* @__PURE__ */ new WeakMap<Blob, EncodedFile>();

export async function encodeFile(file: Blob): Promise<EncodedFile> {
  const { name, type } = file as Blob & Partial<File>;
  const encoded = encodedFiles.get(file) ?? {
    name,
    type,
    url: `data:;base64,${await toBase64(file)}`,
  };
  encodedFiles.set(file, encoded);
  return encoded;
}

/** Returns `undefined` if `value` is not a list of encoded files. */
export function decodeFiles(value: unknown): Blob[] | undefined {
  if (!arrayOf(objectOf({ type: isString, url: isString }))(value)) return undefined;
  try {
    return (value as EncodedFile[]).map(decodeFile);
  } catch {
    return undefined;
  }
}

/** Returns `undefined` if the node has no files, or `encodeFile` has not read them all. */
export function getEncodedFiles({ files }: StoredNode): EncodedFile[] | undefined {
  const encoded = files?.flatMap((file) => encodedFiles.get(file) ?? []);
  return encoded?.length === files?.length ? encoded : undefined;
}

export function hasUnencodedFiles(node: StoredNode): boolean {
  return !!node.files && !getEncodedFiles(node);
}

function decodeFile(encoded: EncodedFile): Blob {
  const { name, type, url } = encoded;
  const blob = fromDataUrl(url, type);
  const file = name === undefined ? blob : new File([blob], name, { type });
  encodedFiles.set(file, encoded);
  return file;
}
