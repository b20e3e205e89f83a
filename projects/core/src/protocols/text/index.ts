export { textStream, type TextAgent, type TextOptions } from './agent';
export type { TextEvent } from './events';
export type { TextInput, TextTurnOptions } from './send';
