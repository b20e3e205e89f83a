import type { Interrupt } from './wire';

/** An agent that the run has delegated work to. */
export interface Subagent {
  /** The `subagentRunId`. The subagent's parts have the same value in `native`. */
  readonly id: string;
  readonly name: string;
  /** `running` is meaningful only while the conversation is `busy`. */
  readonly status: 'running' | 'finished' | 'suspended' | 'failed';
  readonly result?: unknown;
  readonly error?: string;
}

/** The AG-UI-specific state in `state.extra` and `reply.extra`. */
export interface AgUiExtra<State = unknown> {
  /** The state shared by the client and the agent. It is sent with every run. */
  readonly state: State;
  /** An invalid patch was skipped, so `state` may be incorrect until the next snapshot. */
  readonly stale: boolean;
  /** The steps that the latest run has started and not finished. */
  readonly steps: readonly string[];
  /** The latest run's subagents. */
  readonly subagents: readonly Subagent[];
  /** The return value of the latest run. */
  readonly result: unknown;
  /** The open interrupts. The next run cancels those that have no answer. */
  readonly interrupts: readonly Interrupt[];
}

export function createInitialExtra<State>(state: State): AgUiExtra<State> {
  return { state, stale: false, steps: [], subagents: [], result: null, interrupts: [] };
}
