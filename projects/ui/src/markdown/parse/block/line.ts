const TAB_WIDTH = 4;

/** Four columns of indentation start a code block, so every other block has fewer. */
export const CODE_INDENT = 4;

/** The unconsumed part of a line. https://spec.commonmark.org/0.31.2/#tabs */
export interface Line {
  readonly text: string;
  /** The column at which `text` starts. */
  readonly column: number;
  /** The width of the leading whitespace, in columns. */
  readonly indent: number;
  /** `text` without its leading whitespace. */
  readonly content: string;
}

export function createLine(text: string, column = 0): Line {
  let index = 0;
  let end = column;
  for (; text[index] === ' ' || text[index] === '\t'; index++) {
    end = getNextColumn(text[index], end);
  }
  return { text, column, indent: end - column, content: text.slice(index) };
}

/** Consumes up to `width` columns of whitespace. The rest of a partly consumed tab becomes spaces. */
export function skipIndent({ text, column, indent }: Line, width: number): Line {
  const target = column + Math.min(width, indent);
  let index = 0;
  let end = column;
  while (end < target) end = getNextColumn(text[index++], end);
  return createLine(' '.repeat(end - target) + text.slice(index), target);
}

/** Consumes the indentation and `length` characters after it. */
export function skipMarker({ column, indent, content }: Line, length: number): Line {
  return createLine(content.slice(length), column + indent + length);
}

/** Unlike `trim()`, keeps no-break and ideographic spaces. */
export function trimSpaces(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ' || text[end - 1] === '\t') end--;
  return createLine(text.slice(0, end)).content;
}

function getNextColumn(character: string | undefined, column: number): number {
  return column + (character === '\t' ? TAB_WIDTH - (column % TAB_WIDTH) : 1);
}
