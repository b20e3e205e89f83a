import type { EngineState } from './engine-state';

/** Runs `changePath`, and makes `extra` follow the active path if the protocol keeps it by branch. */
export function switchBranch(
  { definition, draft, tree }: EngineState,
  changePath: () => void,
): void {
  const previousPath = tree.messages;
  changePath();
  const extra = definition.rebaseExtra?.(draft.extra, previousPath, tree.messages);
  if (extra) draft.setExtra(extra);
}
