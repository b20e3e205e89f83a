import { defer, map, type OperatorFunction } from 'rxjs';
import { createId } from 'turnstream/internal';
import type { Step } from '../script';

/** The state of the call that a step belongs to. */
export interface CallProgress {
  readonly callId: string;
  /** No earlier step has started this call. */
  readonly isFirst: boolean;
  /** The argument text to send for this step. */
  readonly inputDelta: string;
}

/** A step that starts, continues or completes a tool call. */
export type CallStep = Extract<Step, { type: 'arguments' | 'call' | 'tool' | 'approval' }>;

export type TrackedStep = Exclude<Step, CallStep> | (CallStep & CallProgress);

/** Joins `arguments` steps with the next call of their name, which sends the rest of its `input`. */
export function trackCalls(): OperatorFunction<Step, TrackedStep> {
  return (steps$) =>
    defer(() => {
      const openCallsByName = new Map<string, { callId: string; sentText: string }>();
      return steps$.pipe(
        map((step): TrackedStep => {
          if (!isCallStep(step)) return step;
          const openCall = openCallsByName.get(step.name);
          const { callId, sentText } = openCall ?? { callId: createId(), sentText: '' };
          const progress = { callId, isFirst: !openCall };
          if (step.type === 'arguments') {
            openCallsByName.set(step.name, { callId, sentText: sentText + step.delta });
            return { ...step, ...progress, inputDelta: step.delta };
          }
          openCallsByName.delete(step.name);
          const text = JSON.stringify(step.input ?? {});
          const inputDelta = text.startsWith(sentText) ? text.slice(sentText.length) : '';
          return { ...step, ...progress, inputDelta };
        }),
      );
    });
}

function isCallStep(step: Step): step is CallStep {
  return ['arguments', 'call', 'tool', 'approval'].includes(step.type);
}
