import type { Answer } from './request';

/** What the user has entered in a conversation, but not yet sent. */
export interface ComposerDraft {
  readonly text: string;
  readonly files: readonly File[];
  /** The values of half-filled forms, by request id. */
  readonly answers: Readonly<Record<string, Answer>>;
}

export const EMPTY_COMPOSER_DRAFT: ComposerDraft = { text: '', files: [], answers: {} };

export function isEmptyDraft({ text, files, answers }: ComposerDraft): boolean {
  return !text && !files.length && !Object.keys(answers).length;
}
