import { resolveLinks } from './definitions';
import { getInlineText, parseInlines } from './inline/parse-inlines';
import { getLeafBlocks } from './leaf-blocks';
import { toArray } from './model/chunked-list';
import type { SyntaxTree } from './model/nodes';

/** Returns the text of `tree` without its syntax, for a screen reader. */
export function getPlainText(tree: SyntaxTree): string {
  const links = resolveLinks(tree);
  return [tree, ...toArray(tree.footnotes)]
    .flatMap(({ blocks }) => getLeafBlocks(blocks))
    .map((leaf) =>
      'lines' in leaf
        ? toArray(leaf.lines).join('\n')
        : leaf.map(({ source }) => getInlineText(parseInlines(source, links))).join(', '),
    )
    .join('\n');
}
