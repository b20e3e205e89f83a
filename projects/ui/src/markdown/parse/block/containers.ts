/* Matches, opens and closes quotes, list items and footnotes. */
import { appendItem, replaceLastItem } from '../model/chunked-list';
import { getContainerDirection } from './direction';
import { closeLeaf } from './leaves';
import { CODE_INDENT, skipIndent, skipMarker, type Line } from './line';
import { appendBlock, type Container, type ContainerKind, type ParserState } from './state';

export const LIST_MARKER = /^(?:[-+*]|(\d{1,9})[.)])(?=[ \t]|$)/;
const TASK_MARKER = /^\[([ xX])\][ \t]+(?=\S)/;
const FOOTNOTE_MARKER = /^\[\^([^\s[\]]{1,100})\]:[ \t]*/;

/** Consumes the prefixes of the open containers that `line` continues. `depth` is their number. */
export function matchContainers(state: ParserState, line: Line): { depth: number; rest: Line } {
  let rest = line;
  let depth = 0;
  for (; depth < state.ancestors.length; depth++) {
    const container = state.ancestors[depth + 1] ?? state.container;
    const isEmpty = container === state.container && !container.blocks && !state.leaf;
    const inner = skipPrefix(container.kind, rest, isEmpty);
    if (!inner) break;
    rest = inner;
  }
  return { depth, rest };
}

/**
 * Matches the marker of a new container at the start of `line`.
 *
 * @param interruptsParagraph - Only an item that has content and no number but 1 may do so.
 */
export function matchContainerStart(
  line: Line,
  interruptsParagraph: boolean,
): { kind: ContainerKind; rest: Line } | undefined {
  const quoted = skipQuoteMarker(line);
  if (quoted) return { kind: { type: 'quote' }, rest: quoted };

  const [footnoteMarker, label] = FOOTNOTE_MARKER.exec(line.content) ?? [];
  if (footnoteMarker && label) {
    return { kind: { type: 'footnote', label }, rest: skipMarker(line, footnoteMarker.length) };
  }

  const [marker, digits] = LIST_MARKER.exec(line.content) ?? [];
  if (!marker) return undefined;
  const number = digits ? Number(digits) : undefined;
  const afterMarker = skipMarker(line, marker.length);
  if (interruptsParagraph && (!afterMarker.content || (number ?? 1) !== 1)) return undefined;

  const padding = afterMarker.content && afterMarker.indent <= CODE_INDENT ? afterMarker.indent : 1;
  const content = skipIndent(afterMarker, padding);
  const task = TASK_MARKER.exec(content.text);
  return {
    kind: {
      type: 'item',
      marker: marker.slice(-1),
      number,
      indent: line.indent + marker.length + padding,
      isChecked: task ? task[1] !== ' ' : undefined,
    },
    rest: task ? skipMarker(content, task[0].length) : content,
  };
}

export function openContainer(state: ParserState, kind: ContainerKind): void {
  state.ancestors = [...state.ancestors, state.container];
  state.container = { kind, blocks: undefined, wordsBefore: state.words };
}

/** Closes the open leaf, and every container that is nested deeper than `depth`. */
export function closeBlocks(state: ParserState, depth: number): void {
  closeLeaf(state);
  for (const parent of state.ancestors.slice(depth).reverse()) {
    const child = state.container;
    state.container = parent;
    appendContainer(state, child);
  }
  state.ancestors = state.ancestors.slice(0, depth);
}

function appendContainer(state: ParserState, { kind, blocks, wordsBefore }: Container): void {
  if (kind.type === 'footnote') {
    state.footnotes = appendItem(state.footnotes, { label: kind.label, blocks });
    return;
  }
  const { blocks: siblings, list } = state.container;
  const previous = siblings?.items.at(-1);
  const direction = getContainerDirection(wordsBefore, state.words, previous);
  if (kind.type !== 'item') return appendBlock(state, { type: 'quote', direction, blocks });

  const item = { isChecked: kind.isChecked, blocks };
  if (siblings && previous?.type === 'list' && list?.marker === kind.marker) {
    const extendedList = {
      ...previous,
      items: appendItem(previous.items, item),
      direction: getContainerDirection(list.wordsBefore, state.words, previous),
    };
    state.container = { ...state.container, blocks: replaceLastItem(siblings, extendedList) };
  } else {
    const items = appendItem(undefined, item);
    appendBlock(state, { type: 'list', start: kind.number, direction, items });
    state.container = { ...state.container, list: { marker: kind.marker, wordsBefore } };
  }
}

function skipPrefix(kind: ContainerKind, line: Line, isEmpty: boolean): Line | undefined {
  if (kind.type === 'quote') return skipQuoteMarker(line);
  const indent = kind.type === 'item' ? kind.indent : CODE_INDENT;
  // An item can begin with at most one blank line.
  const isContinued = line.content ? line.indent >= indent : !isEmpty;
  return isContinued ? skipIndent(line, indent) : undefined;
}

function skipQuoteMarker(line: Line): Line | undefined {
  const isQuoted = line.indent < CODE_INDENT && line.content.startsWith('>');
  return isQuoted ? skipIndent(skipMarker(line, 1), 1) : undefined;
}
