import type { Draft } from 'turnstream';
import { getHiddenParts, getReplyNative, type HiddenPart, type ReplyNative } from './native';

export function updateReplyNative(draft: Draft, fields: ReplyNative): void {
  draft.updateMessage({ native: { ...getReplyNative(draft.reply), ...fields } });
}

export function addHiddenPart(draft: Draft, part: HiddenPart['part']): void {
  const index = draft.reply?.parts.length ?? 0;
  editHiddenParts(draft).push({ at: index, part });
}

/** Returns the reply's hidden parts, to be changed in place. */
export function editHiddenParts(draft: Draft): HiddenPart[] {
  const hiddenParts = getHiddenParts(draft.reply);
  const editableParts = draft.toEditable(hiddenParts);
  // Updating the message would also make the next change copy its rendered parts.
  if (editableParts !== hiddenParts) updateReplyNative(draft, { hidden: editableParts });
  return editableParts;
}

/** Keeps the first `partCount` rendered parts, and replaces the hidden parts with `hiddenParts`. */
export function truncateReply(
  draft: Draft,
  partCount: number,
  hiddenParts: readonly HiddenPart[],
): void {
  draft.updateMessage({ parts: draft.reply?.parts.slice(0, partCount) ?? [] });
  updateReplyNative(draft, { hidden: hiddenParts });
}
