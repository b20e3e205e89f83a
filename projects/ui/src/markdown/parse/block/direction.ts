/* `dir="auto"` reads only the first letter, which in an Arabic paragraph may belong to "API". */
import { findVerbatimSpans, replaceSpans } from '../inline/verbatim-spans';
import type { Block, Direction } from '../model/nodes';

export type WordCounts = Readonly<Record<Direction, number>>;

export const NO_WORDS: WordCounts = { ltr: 0, rtl: 0 };

const RTL_LETTER = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]|[\ud802\ud803\ud83a\ud83b]/;
const URL_OR_WORD = /https?:\/\/\S*|\p{L}[\p{L}\p{M}]*/gu;

/** Text with more is left to right, such as an English sentence that quotes an Arabic word. */
const MAX_LTR_WORDS_PER_RTL_WORD = 4;

/** Counts the words of inline Markdown by direction, without code, formulas and URLs. */
export function countWords(source: string): WordCounts {
  const prose = replaceSpans(source, findVerbatimSpans(source), () => ' ');
  const words = prose.match(URL_OR_WORD)?.filter((word) => !word.includes(':')) ?? [];
  const rtl = RTL_LETTER.test(prose) ? words.filter((word) => RTL_LETTER.test(word)).length : 0;
  // Text that starts right to left is rarely English, however many Latin terms follow.
  const weight = RTL_LETTER.test(words[0] ?? '') ? 3 : 1;
  return { ltr: words.length - rtl, rtl: rtl * weight };
}

export function addCounts(first: WordCounts, second: WordCounts): WordCounts {
  return { ltr: first.ltr + second.ltr, rtl: first.rtl + second.rtl };
}

/**
 * Returns the direction of a paragraph, a heading or a cell.
 *
 * @param preceding - The words of the document before it. They decide for mixed text.
 */
export function getTextDirection(own: WordCounts, preceding: WordCounts): Direction {
  if (own.ltr > own.rtl * MAX_LTR_WORDS_PER_RTL_WORD) return 'ltr';
  return isMostlyRtl(own) || isMostlyRtl(preceding) ? 'rtl' : 'ltr';
}

/**
 * Returns the direction of a list, a quote or a table. Without right-to-left words, as in a list of
 * product names, it is right to left only if the document and the block before it are.
 *
 * @param before - The words of the document before the block.
 * @param total - The words of the document up to the block's end.
 */
export function getContainerDirection(
  before: WordCounts,
  total: WordCounts,
  previousBlock: Block | undefined,
): Direction {
  const own = { ltr: total.ltr - before.ltr, rtl: total.rtl - before.rtl };
  if (
    !own.rtl &&
    previousBlock &&
    'direction' in previousBlock &&
    previousBlock.direction === 'ltr'
  ) {
    return 'ltr';
  }
  return isMostlyRtl(own) || isMostlyRtl(total) ? 'rtl' : 'ltr';
}

function isMostlyRtl({ ltr, rtl }: WordCounts): boolean {
  return rtl > 0 && rtl >= ltr;
}
