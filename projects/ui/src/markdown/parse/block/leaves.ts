/* Extends and closes the open leaf block. */
import { closeInlineSyntax } from '../inline/close-inline-syntax';
import { findVerbatimSpans } from '../inline/verbatim-spans';
import { CHUNK_SIZE, appendItem } from '../model/chunked-list';
import { getContainerDirection } from './direction';
import { CODE_INDENT, skipIndent, trimSpaces, type Line } from './line';
import { extractLinkDefinitions } from './link-definitions';
import {
  appendBlock,
  createInlineSource,
  type OpenFence,
  type OpenParagraph,
  type ParserState,
} from './state';

/** A table's header is a paragraph's last line until the delimiter row arrives. */
const TABLE_HEADER = /(?:^|\n)\|[^\n]*$/;

/** Unmatched syntax, such as a stray `*`, delays the split of a paragraph up to this many lines. */
const MAX_PARAGRAPH_LINES = 8 * CHUNK_SIZE;

export function addParagraphLine(state: ParserState, text: string): void {
  if (!state.formula && /\$\$|\\\[|^\\begin/.test(text)) {
    const { start = 0, missingCloser } = findVerbatimSpans(text, 'display-formula').at(-1) ?? {};
    if (missingCloser) {
      state.formula = { stateBefore: { ...state }, text, start, closer: missingCloser };
    }
  }
  const { leaf } = state;
  if (leaf?.type === 'paragraph' && !canSplitParagraph(leaf)) {
    state.leaf = { ...leaf, lines: [...leaf.lines, text] };
    return;
  }
  // A long paragraph is split, so that only its last chunk is parsed again while it grows.
  const { blocks } = state.container;
  closeLeaf(state);
  const isContinuation = leaf?.type === 'paragraph' && state.container.blocks !== blocks;
  state.leaf = { type: 'paragraph', lines: [text], isContinuation };
}

/** Whether `paragraph` ends at a chunk boundary that no emphasis, code span, link or formula crosses. */
function canSplitParagraph({ lines }: OpenParagraph): boolean {
  if (lines.length % CHUNK_SIZE) return false;
  // The added line keeps the end of the last one from counting as incomplete syntax.
  const text = `${lines.join('\n')}\na`;
  return lines.length >= MAX_PARAGRAPH_LINES || closeInlineSyntax(text) === text;
}

export function addFenceLine(state: ParserState, fence: OpenFence, line: Line): void {
  const { marker, indent, lines } = fence;
  const isCloser =
    line.indent < CODE_INDENT &&
    line.content.startsWith(marker) &&
    /^(?:`+|~+)[ \t]*$/.test(line.content);
  if (isCloser) closeLeaf(state);
  else state.leaf = { ...fence, lines: appendItem(lines, skipIndent(line, indent).text) };
}

export function addIndentedCodeLine(state: ParserState, line: Line): void {
  const code = state.leaf?.type === 'indented-code' ? state.leaf : undefined;
  const lines = appendItem(code?.lines, skipIndent(line, CODE_INDENT).text);
  const trimmedLines = line.content ? lines : code?.trimmedLines;
  state.leaf = { type: 'indented-code', lines, trimmedLines };
}

/** Returns the text of `paragraph`, after moving its link definitions to `state`. */
export function extractParagraphText(state: ParserState, paragraph: OpenParagraph): string {
  const text = trimSpaces(paragraph.lines.join('\n'));
  return paragraph.isContinuation ? text : extractLinkDefinitions(state, text);
}

/** @param isStreaming - The leaf is at the end of a text that may continue. */
export function closeLeaf(state: ParserState, isStreaming = false): void {
  const { leaf } = state;
  state.leaf = undefined;
  switch (leaf?.type) {
    case 'paragraph': {
      const text = extractParagraphText(state, leaf);
      const source = isStreaming ? closeInlineSyntax(text.replace(TABLE_HEADER, '')) : text;
      const { type, isContinuation } = leaf;
      if (source) {
        appendBlock(state, { type, isContinuation, ...createInlineSource(state, source) });
      }
      return;
    }
    case 'fence': {
      const { language, lines } = leaf;
      return appendBlock(state, { type: 'code', language, lines, isStreaming });
    }
    case 'indented-code':
      return appendBlock(state, {
        type: 'code',
        language: '',
        lines: leaf.trimmedLines,
        isStreaming,
      });
    case 'table': {
      const { wordsBefore, ...table } = leaf;
      const previous = state.container.blocks?.items.at(-1);
      const direction = getContainerDirection(wordsBefore, state.words, previous);
      return appendBlock(state, { ...table, direction });
    }
  }
}
