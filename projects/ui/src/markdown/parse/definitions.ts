import { parseInlines, type LinkDefinitions } from './inline/parse-inlines';
import { getLeafBlocks } from './leaf-blocks';
import { toArray, type ChunkedList } from './model/chunked-list';
import type { Block, Footnote, Inline, SyntaxTree } from './model/nodes';

export interface NumberedFootnote extends Footnote {
  readonly number: number;
}

/** What references resolve to. It is known only when the text is complete. */
export interface Definitions {
  readonly links: LinkDefinitions;
  /** By lowercase label, in the order of their numbers. */
  readonly footnotes: ReadonlyMap<string, NumberedFootnote>;
}

export function resolveDefinitions(tree: SyntaxTree): Definitions {
  const links = resolveLinks(tree);
  return { links, footnotes: numberFootnotes(tree, links) };
}

/** The first definition of a label takes precedence. */
export function resolveLinks({ linkDefinitions }: SyntaxTree): LinkDefinitions {
  const entries = toArray(linkDefinitions).map((link) => [link.label, link] as const);
  return entries.length ? Object.fromEntries(entries.reverse()) : undefined;
}

/** Numbers footnotes by their first reference. Unlike GFM, it keeps those without one, at the end. */
function numberFootnotes(tree: SyntaxTree, links: LinkDefinitions): Definitions['footnotes'] {
  const footnotes = toArray(tree.footnotes);
  const byLabel = new Map(footnotes.toReversed().map((note) => [note.label.toLowerCase(), note]));
  const labels = [
    ...(footnotes.length ? findFootnoteLabels(tree.blocks, links) : []),
    ...footnotes.map(({ label }) => label),
  ];
  const numbered = new Map<string, NumberedFootnote>();
  for (const key of labels.map((label) => label.toLowerCase())) {
    const footnote = numbered.has(key) ? undefined : byLabel.get(key);
    if (footnote) numbered.set(key, { ...footnote, number: numbered.size + 1 });
  }
  return numbered;
}

function findFootnoteLabels(blocks: ChunkedList<Block>, links: LinkDefinitions): string[] {
  return getLeafBlocks(blocks)
    .flatMap((leaf) => ('lines' in leaf ? [] : leaf))
    .filter(({ source }) => source.includes('[^'))
    .flatMap(({ source }) => parseInlines(source, links).flatMap(getFootnoteLabels));
}

function getFootnoteLabels(inline: Inline): string[] {
  if ('children' in inline) return inline.children.flatMap(getFootnoteLabels);
  return inline.type === 'footnote-reference' ? [inline.label] : [];
}
