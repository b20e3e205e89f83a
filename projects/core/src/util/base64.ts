/** Keeps each `String.fromCharCode` call below the engine's argument limit. */
const CHUNK_SIZE = 0x8000;

/** Reads a file as base64, without a data URL prefix. */
export async function toBase64(file: Blob): Promise<string> {
  return btoa(toByteString(new Uint8Array(await file.arrayBuffer())));
}

/** Returns one character per byte, the encoding that `btoa` and `Headers` expect. */
export function toByteString(bytes: Uint8Array): string {
  let binary = '';
  for (let offset = 0; offset < bytes.length; offset += CHUNK_SIZE) {
    binary += Reflect.apply(
      String.fromCharCode,
      undefined,
      bytes.subarray(offset, offset + CHUNK_SIZE),
    ) as string;
  }
  return binary;
}

/** Decodes a `data:` URL without `fetch`, which a strict `connect-src` would block. */
export function fromDataUrl(url: string, type: string): Blob {
  const commaIndex = url.indexOf(',');
  const data = decodeURIComponent(url.slice(commaIndex + 1));
  if (!url.slice(0, commaIndex).endsWith(';base64')) return new Blob([data], { type });
  const binary = atob(data);
  // `Uint8Array.from` with a callback takes ten times as long.
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Blob([bytes], { type });
}
