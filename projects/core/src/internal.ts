/* Exports for turnstream's own entry points. They can change in any release. */

// This puts the core in one chunk, which compresses better than two that interleave its modules.
export * from './index';

export { createAgent } from './agent/create-agent';
export { EMPTY_COMPOSER_DRAFT } from './model/composer-draft';
export { ConversationPool } from './conversation/pool/conversation-pool';
export { getOutcomeError } from './errors/outcome';
export { getServerMessage, isErrorBody } from './errors/server-message';
export { createInterruptedError, toErrorData } from './errors/stream-error';
export { toEditedFields } from './model/edited-input';
export { cancelUnstartedCall } from './model/end-message';
export type { Retyped } from './model/type-map';
export { isSamePassage } from './model/messages';
export { validateInput } from './tools/parse-arguments';
export { truncateText } from './transport/decode';
export type { DeliveryLog, RecordingFetch } from './transport/delivery-log';
export { MAX_UNFRAMED_LENGTH, throwIfErrorReport } from './transport/error-report';
export { createSizeLimitError } from './transport/format';
export { downloadFile } from './transport/download-file';
export { readBodyStart } from './transport/read-body';
export { abortOnSignal } from './transport/reconnectable';
export { toServerError } from './transport/server-error';
export { fromDataUrl, toBase64 } from './util/base64';
export { createId } from './util/create-id';
export { isJsonEqual, mergeJson } from './util/json';
export { compact, omit } from './util/omit';
export { toCreatedAtField } from './wire/created-at';
export {
  allowsToolCalls,
  classifyFinishReason,
  createFinishReasonError,
} from './wire/finish-reason';
export { resolveModelOptions, type ModelOptions } from './wire/model-options';
export { readEventFrame } from './wire/read-event-frame';
export { toInlineText } from './wire/text-file';
export { toTextMessages } from './wire/text-message';
export { mapAliasesToNames, toWireName } from './wire/tool-names';
export { toResultText } from './wire/tool-text';
export { PLACEHOLDER_TEXT, isEndedEarly, isPlaceholder, toWireHistory } from './wire/wire-history';
export { isEmptyReply, openReply } from './wire/open-reply';
export { sendAndResume } from './wire/send-and-resume';
export { PendingRuns } from './wire/pending-runs';
