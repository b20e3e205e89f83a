/* The block phase of https://spec.commonmark.org/0.31.2/#appendix-a-parsing-strategy */
import { closeInlineSyntax } from '../inline/close-inline-syntax';
import { MAX_DEPTH, getTokenizer } from '../inline/tokenizer';
import { appendItem } from '../model/chunked-list';
import { closeBlocks, matchContainerStart, matchContainers, openContainer } from './containers';
import { continueFormula } from './display-formula';
import {
  addFenceLine,
  addIndentedCodeLine,
  addParagraphLine,
  closeLeaf,
  extractParagraphText,
} from './leaves';
import { CODE_INDENT, createLine, trimSpaces, type Line } from './line';
import { appendBlock, createInlineSource, type OpenParagraph, type ParserState } from './state';
import { createRow, parseDelimiterRow, splitRow } from './table';

const ATX_HEADING = /^#{1,6}(?=[ \t]|$)/;
const SETEXT_UNDERLINE = /^(?:=+|-+)[ \t]*$/;
const FENCE = /^(?:`{3,}(?!`)(?=[^`]*$)|~{3,})/;
const THEMATIC_BREAK = /^([-*_])[ \t]*\1[ \t]*\1(?:\1|[ \t])*$/;

/**
 * Advances `state` by one line.
 *
 * @param isPartial - The line is the end of a text that may continue.
 */
export function parseLine(state: ParserState, text: string, isPartial = false): void {
  const line = createLine(text);
  if (continueFormula(state, line)) return;

  let { depth, rest } = matchContainers(state, line);
  if (depth === state.ancestors.length && state.leaf?.type === 'fence') {
    return addFenceLine(state, state.leaf, rest);
  }

  while (rest.content && rest.indent < CODE_INDENT) {
    const paragraph = getMatchedParagraph(state, depth);
    if (paragraph && convertToHeading(state, paragraph, rest.content)) return;
    if (startLeaf(state, depth, rest, isPartial)) return;
    const start = depth < MAX_DEPTH ? matchContainerStart(rest, !!paragraph) : undefined;
    if (!start) break;
    closeBlocks(state, depth++);
    openContainer(state, start.kind);
    rest = start.rest;
  }
  addText(state, depth, rest, isPartial);
}

/** Returns the open paragraph, unless the line left one of its containers. */
function getMatchedParagraph(
  { leaf, ancestors }: ParserState,
  depth: number,
): OpenParagraph | undefined {
  return depth === ancestors.length && leaf?.type === 'paragraph' ? leaf : undefined;
}

/** Handles the part of a line that starts no block by a marker. */
function addText(state: ParserState, depth: number, line: Line, isPartial: boolean): void {
  const { content, indent } = line;
  if (state.leaf?.type === 'paragraph' && content) {
    const paragraph = indent < CODE_INDENT ? getMatchedParagraph(state, depth) : undefined;
    if (!paragraph || !convertToTable(state, paragraph, content)) addParagraphLine(state, content);
    return;
  }

  const leaf = depth === state.ancestors.length ? state.leaf : undefined;
  if (leaf?.type === 'indented-code' && (indent >= CODE_INDENT || !content)) {
    addIndentedCodeLine(state, line);
  } else if (leaf?.type === 'table' && content && indent < CODE_INDENT) {
    const columnCount = leaf.alignments.length;
    const row = createRow(state, splitRow(content, columnCount, isPartial), columnCount, isPartial);
    state.leaf = { ...leaf, rows: appendItem(leaf.rows, row) };
  } else {
    closeBlocks(state, depth);
    if (content && indent >= CODE_INDENT) addIndentedCodeLine(state, line);
    else if (content) addParagraphLine(state, content);
  }
}

/** Starts an ATX heading, a fence or a thematic break. Returns `false` if `line` is none of them. */
function startLeaf(state: ParserState, depth: number, line: Line, isPartial: boolean): boolean {
  const { content, indent } = line;
  const hashes = ATX_HEADING.exec(content)?.[0];
  const marker = FENCE.exec(content)?.[0];
  if (!hashes && !marker && !THEMATIC_BREAK.test(content)) return false;

  closeBlocks(state, depth);
  if (hashes) {
    const text = trimSpaces(content.slice(hashes.length).replace(/[ \t]#+[ \t]*$/, ''));
    appendHeading(state, hashes.length, isPartial ? closeInlineSyntax(text) : text);
  } else if (marker) {
    const [word = ''] = content.slice(marker.length).trim().split(/\s/, 1);
    const language = getTokenizer().utils.unescapeAll(word);
    state.leaf = { type: 'fence', marker, indent, language, lines: undefined };
  } else appendBlock(state, { type: 'rule' });
  return true;
}

function appendHeading(state: ParserState, level: number, source: string): void {
  appendBlock(state, { type: 'heading', level, ...createInlineSource(state, source) });
}

function convertToHeading(state: ParserState, paragraph: OpenParagraph, content: string): boolean {
  if (!SETEXT_UNDERLINE.test(content)) return false;
  const source = extractParagraphText(state, paragraph);
  state.leaf = undefined;
  if (source) appendHeading(state, content.startsWith('=') ? 1 : 2, source);
  return source !== '';
}

function convertToTable(state: ParserState, paragraph: OpenParagraph, content: string): boolean {
  const alignments = parseDelimiterRow(content);
  const headerLine = paragraph.lines.at(-1) ?? '';
  if (!alignments || !(headerLine + content).includes('|')) return false;
  const cells = splitRow(headerLine, alignments.length);
  if (cells.length !== alignments.length) return false;

  state.leaf = { ...paragraph, lines: paragraph.lines.slice(0, -1) };
  // A `$$` in the header row was a cell.
  if (state.formula?.text.startsWith(headerLine)) state.formula = undefined;
  closeLeaf(state);
  const wordsBefore = state.words;
  const header = createRow(state, cells, alignments.length);
  state.leaf = { type: 'table', alignments, header, rows: undefined, wordsBefore };
  return true;
}
