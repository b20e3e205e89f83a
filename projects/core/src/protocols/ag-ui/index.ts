export { agUi } from './agent';
export type { AgUiAgent, AgUiInput, AgUiOptions, AgUiTurnOptions, AgUiUserMessage } from './agent';
export type { AgUiEvent } from './events';
export type { AgUiExtra, Subagent } from './extra';
export { fromAgUiMessages } from './from-wire';
export { toAgUiMessages } from './to-wire';
export type {
  AgUiContent,
  AgUiContext,
  AgUiMessage,
  AgUiTool,
  AgUiToolCall,
  AgUiWireEvent,
  Interrupt,
  PatchOperation,
  ResumeEntry,
  RunAgentInput,
} from './wire';
