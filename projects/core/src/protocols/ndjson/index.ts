export type { NdjsonEvent } from './events';
export { ndjson, type NdjsonAgent, type NdjsonOptions, type NdjsonTurnOptions } from './agent';
