import type { FinalStatus } from '../model/message';
import { agentError } from './agent-error';
import { createAbortedError, createInterruptedError, type StreamError } from './stream-error';

/** How a turn ended. */
export interface Outcome {
  readonly status: FinalStatus;
  readonly error?: StreamError;
}

/** Returns the outcome of a turn that ends with `error`. */
export function toOutcome(error: StreamError): Outcome {
  if (error.code === 'aborted') return { status: 'stopped', error };
  const isInterrupted = error.code === 'stream_interrupted' || error.code === 'stalled';
  return { status: isInterrupted ? 'interrupted' : 'failed', error };
}

/** Returns the error of an incomplete turn. An undefined `outcome` means a truncated stream. */
export function getOutcomeError(outcome: Outcome | undefined): StreamError {
  if (outcome?.error) return outcome.error;
  if (outcome?.status === 'stopped') return createAbortedError();
  return outcome?.status === 'failed' ? agentError() : createInterruptedError();
}
