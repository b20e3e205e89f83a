import { appendItem, type ChunkedList } from '../model/chunked-list';
import type { Alignment, Block, Footnote, InlineSource, LinkDefinition, Row } from '../model/nodes';
import { NO_WORDS, addCounts, countWords, getTextDirection, type WordCounts } from './direction';

/** The browser lays out and paints the whole last chunk for each update, so chunks are small. */
const BLOCKS_PER_CHUNK = 8;

export type ContainerKind =
  | { readonly type: 'document' | 'quote' }
  | { readonly type: 'footnote'; readonly label: string }
  | {
      readonly type: 'item';
      /** The bullet, or the `.` or `)` after the number. */
      readonly marker: string;
      readonly number: number | undefined;
      /** The indentation that a line needs to belong to the item. */
      readonly indent: number;
      readonly isChecked: boolean | undefined;
    };

/** An open block that holds other blocks. */
export interface Container {
  readonly kind: ContainerKind;
  readonly blocks: ChunkedList<Block>;
  readonly wordsBefore: WordCounts;
  /** Set while the last of `blocks` is a list, which an item with the same marker continues. */
  readonly list?: { readonly marker: string; readonly wordsBefore: WordCounts } | undefined;
}

export interface OpenParagraph {
  readonly type: 'paragraph';
  readonly lines: readonly string[];
  readonly isContinuation: boolean;
}

export interface OpenFence {
  readonly type: 'fence';
  readonly marker: string;
  readonly indent: number;
  readonly language: string;
  readonly lines: ChunkedList<string>;
}

export interface OpenIndentedCode {
  readonly type: 'indented-code';
  readonly lines: ChunkedList<string>;
  /** `lines` without its trailing blank lines, which belong to the block only if code follows. */
  readonly trimmedLines: ChunkedList<string>;
}

export interface OpenTable {
  readonly type: 'table';
  readonly alignments: readonly Alignment[];
  readonly header: Row;
  readonly rows: ChunkedList<Row>;
  readonly wordsBefore: WordCounts;
}

/** An unclosed `$$`, `\[` or `\begin`. Its lines are parsed as Markdown too, in case it is never closed. */
export interface FormulaCandidate {
  /** The state before the line that opened it, which is restored when it closes. */
  readonly stateBefore: ParserState;
  /** Its lines so far, including the text before the opening delimiter. */
  readonly text: string;
  /** The index of the opening delimiter in `text`. */
  readonly start: number;
  readonly closer: string;
}

/** The parser assigns these fields but never mutates their values, so a shallow copy is a snapshot. */
export interface ParserState {
  /** The innermost open container. */
  container: Container;
  /** The containers around `container`, outermost first. */
  ancestors: readonly Container[];
  leaf: OpenParagraph | OpenFence | OpenIndentedCode | OpenTable | undefined;
  formula: FormulaCandidate | undefined;
  footnotes: ChunkedList<Footnote>;
  linkDefinitions: ChunkedList<LinkDefinition>;
  words: WordCounts;
}

export const INITIAL_STATE: Readonly<ParserState> = {
  container: { kind: { type: 'document' }, blocks: undefined, wordsBefore: NO_WORDS },
  ancestors: [],
  leaf: undefined,
  formula: undefined,
  footnotes: undefined,
  linkDefinitions: undefined,
  words: NO_WORDS,
};

export function appendBlock(state: ParserState, block: Block): void {
  const { kind, blocks, wordsBefore } = state.container;
  state.container = { kind, blocks: appendItem(blocks, block, BLOCKS_PER_CHUNK), wordsBefore };
}

/** Determines the direction of `source`, and adds its words to the document's counts. */
export function createInlineSource(state: ParserState, source: string): InlineSource {
  const words = countWords(source);
  const direction = getTextDirection(words, state.words);
  state.words = addCounts(state.words, words);
  return { source, direction };
}
