import { EMPTY, type Observable } from 'rxjs';
import type { ExchangeRequest, HttpResponse } from './exchange';
import type { Format } from './format';
import type { HttpRequest } from './http-request';
import { observeClose, type Decode, type Termination } from './read-frames';

/** A request whose response streams one turn's events. */
export interface StreamRequest<Event> extends ExchangeRequest, Termination<Event> {
  readonly formats: readonly Format[];
  readonly decode: Decode<Event>;
  /** The request that resumes after a disconnect. It is sent with `Last-Event-ID`. */
  readonly resume?: HttpRequest;
  /** Treats a 204 to the first request as no running turn: the stream completes with no event. */
  readonly mayBeEmpty?: boolean;
}

/** Emits one batch of events per chunk, and completes only after the turn's terminal event. */
export function readTurn<Event>(
  response: HttpResponse,
  request: StreamRequest<Event>,
  decode: Decode<Event> = (frame, emit) => request.decode(frame, emit),
  mayBeEmpty = request.mayBeEmpty,
): Observable<readonly Event[]> {
  if (response.status !== 204) return response.events(decode, request);
  return mayBeEmpty ? EMPTY : observeClose(request);
}
