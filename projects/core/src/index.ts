/* From the lowest layer up. That is also the order of the bundle, which compresses best so. */

// The model
export type {
  Capabilities,
  ConnectionStatus,
  ConversationState,
  TypedState,
} from './model/conversation-state';
export type * from './model/message';
export { textOf, getToolCalls } from './model/messages';
export type { NativeData } from './model/native-data';
export type { Reply } from './model/reply';
export type * from './model/request';
export type { TurnRecord } from './model/turn-record';
export {
  defineTypes,
  type TypeMap,
  type TypeMapToken,
  type TypedMessage,
  type TypedPart,
  type TypedToolPart,
} from './model/type-map';
export type { ToolDescription } from './model/tool-description';

// Errors
export { StreamError, isStreamError, toStreamError } from './errors/stream-error';
export type { ErrorDetails } from './errors/stream-error';
export type { Outcome } from './errors/outcome';
export type { ErrorCode, ErrorData } from './model/error-data';

// Writing a protocol
export type * from './agent/agent';
export type { AgentConfig } from './agent/create-agent';
export { defineAgent } from './agent/define-agent';
export { initialState } from './agent/initial-state';
export { agentError } from './errors/agent-error';
export { endMessage } from './model/end-message';
export { sumUsage } from './model/reply';
export type { Draft, StateFields } from './state/draft';
export { resetBranches } from './state/reset-branches';
export type { BackoffOptions, RetryNotice, RetryRule } from './transport/backoff';
export type * from './transport/connection-options';
export {
  arrayOf,
  eventReader,
  isNumber,
  isString,
  objectOf,
  oneOf,
  optional,
  parseJson,
  shapeReader,
  variantOf,
  type Check,
  type Shape,
  type UnknownEvent,
} from './transport/decode';
export type { ExchangeRequest, HttpResponse } from './transport/exchange';
export type { Format, Frame, Framer } from './transport/format';
export type { Http } from './transport/http';
export type { HttpRequest } from './transport/http-request';
export { jsonFormat } from './transport/json-format';
export { ndjsonFormat } from './transport/ndjson-format';
export { readBytes } from './transport/read-body';
export { flattenBatches, type Decode } from './transport/read-frames';
export type { StreamRequest } from './transport/read-turn';
export { isReadRetryable } from './transport/retry-rules';
export { sseFormat } from './transport/sse-format';
export { isObject, tryParseJson } from './util/json';
export { orElse } from './util/or-else';
export { upsert } from './util/upsert';
export { toUsage } from './wire/to-usage';
export { parseToolInput, toolInputText, toolOutputText } from './wire/tool-text';

// Operators
export { collect } from './operators/collect';
export { collectObject } from './operators/collect-object';
export { ofType, type EventOfType } from './operators/of-type';
export { reconnect, type ReconnectOptions } from './operators/reconnect';
export { reduceToState } from './operators/reduce-to-state';
export { selectPartialObject, type PartialValue } from './operators/select-partial-object';
export { selectTextDeltas } from './operators/select-text-deltas';
export { selectToolCalls } from './operators/select-tool-calls';
export { throwOnAgentError } from './operators/throw-on-agent-error';
export { toAsyncIterable } from './operators/to-async-iterable';
export { withPartialInput } from './json/with-partial-input';

// Conversations
export type * from './conversation/conversation';
export type * from './conversation/middleware';
export { openConversation } from './conversation/open-conversation';
export * from './conversation/conversation-list';
export type { ConversationStorage } from './conversation/storage';
export type * from './conversation/toolbox';
export type { ComposerDraft } from './model/composer-draft';
export type * from './model/conversation-summary';
export { createIndexedDbStorage } from './storage/create-indexed-db-storage';
export type { KeyValueStore } from './storage/key-value-repository';
export { persist } from './storage/persist';

// Client-side tools
export { defineTool, type ToolConfig } from './tools/define-tool';
export type * from './tools/tool-types';
export type { ToolboxOptions } from './tools/options';
export type * from './tools/tool';
export { toolbox, type PageToolbox } from './tools/toolbox';
export { createWebMCPSource, type WebMCPSourceOptions } from './tools/webmcp-source';
