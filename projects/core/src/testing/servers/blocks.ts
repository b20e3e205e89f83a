import { concatMap, defer, endWith, type OperatorFunction } from 'rxjs';
import { createId } from 'turnstream/internal';
import type { TrackedStep } from './track-calls';

/** Any step other than a text or reasoning delta. */
export type ActionStep = Exclude<TrackedStep, { type: 'text' | 'reasoning' }>;

/** These steps add no part, so they end no block. */
const ANNOTATION_TYPES: readonly unknown[] = ['metadata', 'usage', 'finish'];

/** One event of a text or reasoning block. */
export type BlockEvent = { readonly kind: 'text' | 'reasoning'; readonly id: string } & (
  { readonly type: 'start' | 'end' } | { readonly type: 'delta'; readonly delta: string }
);

/** Wraps consecutive deltas of one kind in `start` and `end` events that share a block id. */
export function groupIntoBlocks(): OperatorFunction<TrackedStep, BlockEvent | ActionStep> {
  return (steps$) =>
    defer(() => {
      let openBlock: Pick<BlockEvent, 'kind' | 'id'> | undefined;
      return steps$.pipe(
        endWith(undefined),
        concatMap(function* (step): Generator<BlockEvent | ActionStep, void, void> {
          if (
            openBlock &&
            openBlock.kind !== step?.type &&
            !ANNOTATION_TYPES.includes(step?.type)
          ) {
            yield { ...openBlock, type: 'end' };
            openBlock = undefined;
          }
          if (!step) return;
          if (isActionStep(step)) return yield step;
          if (!openBlock) {
            openBlock = { kind: step.type, id: createId() };
            yield { ...openBlock, type: 'start' };
          }
          yield { ...openBlock, type: 'delta', delta: step.delta };
        }),
      );
    });
}

function isActionStep(step: TrackedStep): step is ActionStep {
  return step.type !== 'text' && step.type !== 'reasoning';
}
