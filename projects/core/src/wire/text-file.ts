// eslint-disable-next-line no-control-regex -- Only binary files contain these characters.
const BINARY_PATTERN = /[\0-\x08]/;

/** Returns a text file as a passage of the prompt, or `undefined` for any other file. */
export function toInlineText(url: string, mediaType: string, filename: string): string | undefined {
  const text = mediaType === 'application/pdf' ? undefined : readTextFile(url, mediaType);
  return text === undefined ? text : `<file name=${JSON.stringify(filename)}>\n${text}\n</file>`;
}

/**
 * Returns the text in a data URL, or `undefined` for any other URL and for bytes that are not text
 * in the declared charset, by default UTF-8. It goes by the content, because browsers give source
 * files no media type, or a wrong one such as `video/mp2t`.
 */
function readTextFile(url: string, mediaType: string): string | undefined {
  const header = /^data:[^,]*,/.exec(url)?.[0];
  if (!header) return undefined;
  const payload = url.slice(header.length);
  try {
    if (!header.endsWith(';base64,')) return decodeURIComponent(payload);
    const bytes = Uint8Array.from(atob(payload), (character) => character.charCodeAt(0));
    const charset = /charset=([\w-]+)/i.exec(header)?.[1];
    const text = new TextDecoder(charset, { fatal: true }).decode(bytes);
    return mediaType.startsWith('text/') || !BINARY_PATTERN.test(text) ? text : undefined;
  } catch {
    return undefined;
  }
}
