import { StreamError, getErrorMessage, isStreamError } from '../errors/stream-error';

/* `<ts-chat>` shows these messages to end users. The technical details are in `cause`. */

/** Of a storage that is blocked, one that is missing, and a corrupt entry. */
const PERMANENT_ERROR_NAMES = ['SecurityError', 'ReferenceError', 'SyntaxError'];

export function createCorruptError(key: string): StreamError {
  return new StreamError(
    'storage_error',
    'Part of this saved conversation is corrupt, and could not be opened.',
    {
      cause: new SyntaxError(`The stored entry "${key}" is not valid.`),
    },
  );
}

export function createNewerVersionError(): StreamError {
  return new StreamError(
    'storage_error',
    'This conversation was saved by a newer version of the app. Reload the page. Until then, nothing is saved.',
  );
}

export function createFileOmittedError(): StreamError {
  return new StreamError(
    'storage_error',
    "An attachment could not be saved, because the browser's storage is full. It will be missing after a reload.",
  );
}

export function createUnreadHistoryError(cause: unknown): StreamError {
  return new StreamError(
    'storage_error',
    'Your message was not sent, because the saved conversation could not be opened. If it still cannot be opened when you retry, the agent answers without the earlier messages.',
    { cause, retryable: true },
  );
}

/** Whether neither another read nor a reload would give the entry. */
export function isPermanentError(error: unknown): boolean {
  const cause = isStreamError(error) ? error.cause : error;
  return PERMANENT_ERROR_NAMES.includes((cause as Partial<Error> | undefined)?.name ?? '');
}

export function toStorageError(cause: unknown): StreamError {
  if (isStreamError(cause)) return cause;
  const name = (cause as Partial<Error> | undefined)?.name;
  if (name === 'VersionError') return createNewerVersionError();
  const message =
    name === 'QuotaExceededError'
      ? "This conversation could not be saved, because the browser's storage is full. Delete some conversations, or free some space."
      : `This conversation cannot be saved on this device. Allow this site to store data, or free some space. (${getErrorMessage(cause)})`;
  return new StreamError('storage_error', message, { cause });
}
