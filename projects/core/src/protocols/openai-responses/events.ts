import type { StreamError, ToolPart, UnknownEvent } from 'turnstream';
import type { END_STATUSES, ResponsesAnnotation, ResponsesItem, ResponsesResource } from './wire';

type Fields<Type extends string, Members> = Type extends unknown
  ? { readonly type: Type; readonly sequence_number?: number } & Readonly<Members>
  : never;

export type ToolAliases = readonly (readonly [alias: string, name: string])[];

/** The last event of a response. The server has no `response.cancelled`: it stands for that status. */
export type EndEvent = Fields<
  `response.${(typeof END_STATUSES)[number]}`,
  { response: ResponsesResource }
>;

/** The events that are validated and passed on as the server sent them. */
export type WireEvent =
  | EndEvent
  | Fields<`response.${'queued' | 'in_progress'}`, { response: ResponsesResource }>
  /** `toolAliases` is added if the request has tools whose names the API does not accept. */
  | Fields<'response.created', { response: ResponsesResource; toolAliases?: ToolAliases }>
  | Fields<
      `response.output_item.${'added' | 'done'}`,
      { output_index: number; item: ResponsesItem }
    >
  | Fields<
      `response.${'output_text' | 'refusal' | 'reasoning_text' | 'reasoning_summary_text'}.delta`,
      { output_index: number; delta: string }
    >
  | Fields<'response.reasoning_summary_part.added', { output_index: number; summary_index: number }>
  | Fields<'response.output_text.annotation.added', { annotation: ResponsesAnnotation }>
  /** `call_id` is added from the item at `output_index`. */
  | Fields<
      'response.function_call_arguments.delta',
      { output_index: number; delta: string; call_id?: string }
    >;

/** An event of a Responses turn. Those that change no state arrive as `unknown`. */
export type ResponsesEvent =
  | WireEvent
  | { readonly type: 'error'; readonly error: StreamError }
  /** A loaded history ends with this call, which awaits the user's approval. */
  | { readonly type: 'approval-restored'; readonly call: ToolPart }
  | UnknownEvent;
