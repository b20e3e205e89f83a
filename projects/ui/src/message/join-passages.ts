import type { Part, TextPart } from 'turnstream';
import { isSamePassage } from 'turnstream/internal';

/**
 * Joins the text parts that a provider split at citations, so that they render as one Markdown
 * document. The sources between them then follow the joined text.
 */
export function joinPassages(parts: readonly Part[]): readonly Part[] {
  if (!parts.some(isContinuation)) return parts;
  const joinedParts: Part[] = [];
  let passageIndex = -1;
  for (const part of parts) {
    const passage = joinedParts[passageIndex];
    if (passage?.type === 'text' && isContinuation(part) && isSamePassage(passage.text, part)) {
      joinedParts[passageIndex] = { ...part, text: passage.text + part.text };
      continue;
    }
    if (part.type !== 'source') passageIndex = joinedParts.length;
    joinedParts.push(part);
  }
  return joinedParts;
}

function isContinuation(part: Part): part is TextPart {
  return part.type === 'text' && !!part.continuesText;
}
