import type { InjectionToken } from '@angular/core';
import type { Agent, AgentEvent } from 'turnstream';

/** An agent, or an injection token for one. */
export type AgentRef<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> = Agent<Event, Extra, Options, Native> | InjectionToken<Agent<Event, Extra, Options, Native>>;
