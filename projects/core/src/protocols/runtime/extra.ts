import { upsert, type Draft } from 'turnstream';
import { getArtifactId, getModuleId } from './parts';
import type { MessageContent, OutputModule, RuntimeArtifact, RuntimePolicy } from './wire';

/** The type of `state.extra` for this protocol. */
export interface RuntimeExtra {
  /** `null` until it has loaded. */
  readonly policy: RuntimePolicy | null;
  /** The latest `runtime:status` of the running reply. Valid only while `busy`. */
  readonly progress: unknown;
  /** The newest version of each artifact in the conversation. */
  readonly artifacts: readonly RuntimeArtifact[];
  readonly outputModules: readonly OutputModule[];
  /** Whether the earlier messages are known, because they were loaded or there are none. */
  readonly historyKnown: boolean;
}

export type RuntimeDraft = Draft<RuntimeExtra>;

export const INITIAL_EXTRA: RuntimeExtra = {
  policy: null,
  progress: null,
  artifacts: [],
  outputModules: [],
  historyKnown: false,
};

/** Upserts the artifacts and output modules of `contents` into `draft.extra`. */
export function upsertOutputs(contents: readonly MessageContent[], draft: RuntimeDraft): void {
  const artifacts = contents.flatMap((content) => content.artifacts ?? []);
  const modules = contents.flatMap((content) => content.outputModules ?? []);
  if (!artifacts.length && !modules.length) return;
  draft.setExtra({
    artifacts: upsert(draft.peekExtra('artifacts'), artifacts, getArtifactId, draft),
    outputModules: upsert(draft.peekExtra('outputModules'), modules, getModuleId, draft),
  });
}
