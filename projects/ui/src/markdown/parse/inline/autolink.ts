/* https://github.github.com/gfm/#autolinks-extension- */
import type { Inline } from '../model/nodes';

/** CJK text has no spaces, so its punctuation ends a URL too, as do `**` and a footnote reference. */
const BARE_URL =
  /(?:https?:\/\/|www\.)(?=[\p{L}\p{N}]|\[[\da-f:])(?:(?!\*\*|\[\^)[^\s<>"`、。，；：！？（）「」【】《》“”،؛؟])+/iuy;
const EMAIL = /(?<![\w.+-])([\w.+-]+@[\w-]+(?:\.[\w-]+)+)(?<![-_])(?![\w-])/;
const BRACKET_PAIRS: Readonly<Record<string, string>> = { ')': '(', ']': '[' };

/** Matches a URL without angle brackets at `index`, less its trailing punctuation. */
export function matchBareUrl(text: string, index: number): string | undefined {
  BARE_URL.lastIndex = index;
  const url = /[a-z\d]/i.test(text.charAt(index - 1)) ? undefined : BARE_URL.exec(text)?.[0];
  if (!url) return undefined;

  const counts = new Map<string, number>();
  for (const [bracket] of url.matchAll(/[()[\]]/g)) {
    counts.set(bracket, (counts.get(bracket) ?? 0) + 1);
  }
  let end = url.length;
  for (; ; end--) {
    const last = url.charAt(end - 1);
    const count = counts.get(last) ?? 0;
    const opener = BRACKET_PAIRS[last];
    if (opener && count > (counts.get(opener) ?? 0)) counts.set(last, count - 1);
    else if (!/[?!.,:;*_~']/.test(last)) break;
  }
  // The name of a trailing entity, such as `&quot;`, is not part of the URL.
  return url[end] === ';' ? url.slice(0, end).replace(/&\w+$/, '') : url.slice(0, end);
}

/** Splits `text` into text nodes and `mailto:` links. */
export function linkEmailAddresses(text: string): Inline[] {
  return text.split(EMAIL).flatMap((part, index): Inline[] => {
    const node = { type: 'text', text: part } as const;
    if (index % 2 === 0) return part ? [node] : [];
    return [{ type: 'link', url: `mailto:${part}`, title: undefined, children: [node] }];
  });
}
