export { conformanceCases } from './conformance';
export type { ConformanceCase, ConformanceSubject } from './conformance-kit';
export { inReadsOf, withFaults } from './faults';
export type { DisconnectKind, FaultTarget, FaultyServer, RecordedRequest } from './faults';
export { sseFrame, streamResponse, type Handler } from './respond';
export { splitWords } from './script';
export type { Play, Prompt, Script, Step, StepResult } from './script';
export { scriptedAgent, type ScriptedAgentOptions } from './scripted-agent';
