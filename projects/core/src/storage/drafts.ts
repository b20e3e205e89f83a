import type { EngineState } from '../conversation/store/engine-state';
import type { ComposerDraft } from '../model/composer-draft';
import type { Message } from '../model/message';
import { isOutgoing, textOf } from '../model/messages';

export function selectUnsentMessages({ draft }: Readonly<EngineState>): Message[] {
  return draft.snapshot().messages.filter((message) => message.undelivered && !isOutgoing(message));
}

/** A conversation without an id cannot be reopened, so its draft also keeps its failed messages. */
export function selectUnnamedDraft(
  { composerDraft, contents }: Readonly<EngineState>,
  unsentMessages: readonly Message[],
): ComposerDraft {
  const texts = [...unsentMessages.map((message) => textOf(message)), composerDraft.text];
  const unsentFiles = unsentMessages
    .flatMap(({ id }) => contents.get(id)?.input.files ?? [])
    .filter((file) => file instanceof File);
  return {
    ...composerDraft,
    text: texts.filter(Boolean).join('\n\n'),
    files: [...unsentFiles, ...composerDraft.files],
  };
}

/** Whether `text` is part of the composer's text or of a message. */
export function hasText({ composerDraft, draft }: Readonly<EngineState>, text: string): boolean {
  const texts = [
    composerDraft.text,
    ...draft.snapshot().messages.map((message) => textOf(message)),
  ];
  return texts.some((candidate) => candidate.includes(text.trim()));
}

/** During the read of `stored`, the user may have typed, or the app may have set the same draft. */
export function mergeDrafts(
  stored: ComposerDraft,
  { text, files, answers }: ComposerDraft,
): ComposerDraft {
  const newFiles = files.filter((file) => !stored.files.some((other) => isSameFile(file, other)));
  return {
    text: text.includes(stored.text) ? text : [stored.text, text].filter(Boolean).join(' '),
    files: newFiles.length ? [...stored.files, ...newFiles] : stored.files,
    answers: Object.keys(answers).length ? { ...stored.answers, ...answers } : stored.answers,
  };
}

export function hasSameFields(a: ComposerDraft, b: ComposerDraft): boolean {
  return a.text === b.text && a.answers === b.answers;
}

export function hasSameFiles({ files }: ComposerDraft, other: ComposerDraft): boolean {
  return (
    files.length === other.files.length && files.every((file, index) => file === other.files[index])
  );
}

function isSameFile(a: File, b: File): boolean {
  return a.name === b.name && a.size === b.size;
}
