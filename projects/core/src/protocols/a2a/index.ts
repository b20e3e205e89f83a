export { a2a, type A2AAgent, type A2AOptions, type A2ATurnOptions } from './agent';
export type { A2AEvent } from './events';
export type { A2AExtra } from './extra';
export type { A2AInput } from './to-wire';
export type * from './wire';
