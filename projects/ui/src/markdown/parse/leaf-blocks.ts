import { toArray, type ChunkedList } from './model/chunked-list';
import type { Block, Code, Row } from './model/nodes';

/** Returns the code blocks and the text of `blocks` in order. A paragraph is a row of one cell. */
export function getLeafBlocks(blocks: ChunkedList<Block>): (Code | Row)[] {
  return toArray(blocks).flatMap((block): (Code | Row)[] => {
    switch (block.type) {
      case 'paragraph':
      case 'heading':
        return [[block]];
      case 'quote':
        return getLeafBlocks(block.blocks);
      case 'list':
        return toArray(block.items).flatMap((item) => getLeafBlocks(item.blocks));
      case 'table':
        return [block.header, ...toArray(block.rows)];
      case 'code':
        return [block];
      case 'rule':
        return [];
    }
  });
}
