export { aiSdk } from './agent';
export type {
  AiSdkAgent,
  AiSdkInput,
  AiSdkOptions,
  AiSdkTurnOptions,
  AiSdkUserMessage,
} from './agent';
export type { AiSdkEvent } from './events';
export { fromUiMessages } from './from-wire';
export type { AiSdkExtra } from './extra';
export type { InferUiMessageTypes } from './message-types';
export { toUiMessages } from './to-wire';
export type { AiSdkBody, UiMessage, UiPart } from './wire';
