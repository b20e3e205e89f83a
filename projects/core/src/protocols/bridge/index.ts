// Re-exported so that an application can import everything for the bridge from this entry.
export { createWebMCPSource, defineTool, toolbox } from 'turnstream';

export { createAgentBridge, type AgentBridge, type AgentBridgeOptions } from './agent-bridge';
export type * from './bridge-state';
export type * from './wire';
export type * from './events';
export type * from './extra';
export { openAICompatible } from './agent';
export type { OpenAIAgent, OpenAIOptions } from './agent';
export type { OpenAITurnOptions } from './send';
