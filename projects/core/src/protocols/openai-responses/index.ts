export { openAIResponses, type ResponsesAgent, type ResponsesOptions } from './agent';
export type { ResponsesEvent } from './events';
export type { ResponsesTurnOptions } from './send';
export type {
  ResponsesAnnotation,
  ResponsesContent,
  ResponsesItem,
  ResponsesResource,
} from './wire';
