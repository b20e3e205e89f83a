import type { Capabilities } from 'turnstream';
import type { ChatLabels } from '../config/labels';

/** Returns why the agent would reject `file`, or `undefined` if it accepts it. */
export function getFileError(
  { name, type, size }: File,
  { fileTypes, maxFileBytes = Infinity }: Capabilities,
  labels: ChatLabels,
): string | undefined {
  if (fileTypes && !fileTypes.some((pattern) => matchesMediaType(type, pattern))) {
    return labels.fileTypeRefused(name, fileTypes);
  }
  return size > maxFileBytes ? labels.fileTooLarge(name, labels.fileSize(maxFileBytes)) : undefined;
}

function matchesMediaType(mediaType: string, pattern: string): boolean {
  const [prefix = '', ...wildcards] = pattern.toLowerCase().split('*');
  return wildcards.length ? mediaType.startsWith(prefix) : mediaType === prefix;
}
