import { closeBlocks } from './block/containers';
import { escapeUnclosedFormula } from './block/display-formula';
import { closeLeaf } from './block/leaves';
import { parseLine } from './block/parse-line';
import { INITIAL_STATE, type ParserState } from './block/state';
import type { SyntaxTree } from './model/nodes';

/** A syntax tree, with what is needed to resume parsing. Closed blocks keep their identity. */
export interface MarkdownDocument extends SyntaxTree {
  /** The text that has been parsed. */
  readonly text: string;
  readonly isStreaming: boolean;
  /** The state after the last line ending. */
  readonly state: Readonly<ParserState>;
  /** The text after the last line ending. */
  readonly lastLine: string;
}

/** An open paragraph or line with more characters than this is parsed less often. */
const THROTTLE_LENGTH = 4096;
const THROTTLE_GROWTH = 1 / 32;

/** A line that could still become a bullet, a task, a rule, a fence, a delimiter row or a footnote. */
const AMBIGUOUS_LINE = /^[ \t>#*+\-_=`~|:]*(?:\d+(?:[.)] *)?)?(?:\[(?:[ xX]?|\^[\w-]*)\]? ?)?$/;

/** Only the next character shows whether the second `$` of `$50k–$60k` closes a formula. */
const AMBIGUOUS_DOLLAR = /(?<=[^\w$})\]])\$$/;

/**
 * Parses the block structure of `text`. If it extends `previous.text`, each complete line is parsed
 * only once, so the result does not depend on how the text was split.
 */
export function parseMarkdown(
  text: string,
  isStreaming: boolean,
  previous?: MarkdownDocument,
): MarkdownDocument {
  const base = text.slice(0, previous?.text.length) === previous?.text ? previous : undefined;
  const addedText = text.slice(base?.text.length);
  if (isStreaming && base?.isStreaming && isThrottled(base, addedText.length)) return base;

  const state = { ...(base?.state ?? INITIAL_STATE) };
  // A final `\r` stays in the last line, since its `\n` may follow.
  const lines = ((base?.lastLine ?? '') + addedText.replaceAll('\0', '\ufffd')).split(
    /\r?\n|\r(?!$)/,
  );
  const lastLine = lines.pop() ?? '';
  for (const line of lines) parseLine(state, line);

  const tree = buildTree({ ...state }, lastLine, isStreaming);
  return { ...tree, text, isStreaming, state, lastLine };
}

/** Waiting for growth in proportion to the open text keeps the total work linear. */
function isThrottled(
  { state: { leaf }, lastLine }: MarkdownDocument,
  addedLength: number,
): boolean {
  const openLines = leaf?.type === 'paragraph' ? leaf.lines : [];
  const openLength = openLines.reduce((sum, { length }) => sum + length, lastLine.length);
  return openLength > THROTTLE_LENGTH && addedLength < openLength * THROTTLE_GROWTH;
}

/** Applies `lastLine` to `state`, which must be a copy, and closes every open block. */
function buildTree(state: ParserState, lastLine: string, isStreaming: boolean): SyntaxTree {
  const line = lastLine.endsWith('\r') ? lastLine.slice(0, -1) : lastLine;
  const visibleLine = isStreaming ? line.replace(AMBIGUOUS_DOLLAR, '') : line;
  if (lastLine && !(isStreaming && AMBIGUOUS_LINE.test(visibleLine))) {
    parseLine(state, visibleLine, isStreaming);
  }
  escapeUnclosedFormula(state, isStreaming);
  closeLeaf(state, isStreaming);
  closeBlocks(state, 0);
  const { container, footnotes, linkDefinitions } = state;
  return { blocks: container.blocks, footnotes, linkDefinitions };
}
