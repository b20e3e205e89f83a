export { langGraph, type LangGraphAgent, type LangGraphOptions } from './agent';
export type { LangGraphEvent } from './events';
export type { LangGraphExtra } from './extra';
export type { LangGraphTurnOptions } from './send';
export { toThreadId } from './thread-id';
export type {
  LangGraphContentBlock,
  LangGraphInterrupt,
  LangGraphMessage,
  LangGraphThreadState,
  LangGraphValues,
} from './wire';
