import assert from 'node:assert/strict';
import { defineTool, type Tool } from 'turnstream';

/** A client's result for one stream. */
export interface Observation {
  readonly text: string;
  /** The inputs that the tool ran with. */
  readonly calls: unknown[];
  readonly outcome: 'complete' | 'failed';
  /** The second request's messages, without the user's. */
  readonly nextRequest: unknown[];
}

export interface Scenario {
  readonly frames: readonly unknown[];
  /** Our values where they differ from the client's. */
  readonly differences?: Partial<Observation>;
}

/** Creates the read-only tool `look`, which records the input of each call and returns "seen". */
export function createRecordingTool(): { tool: Tool; calls: unknown[] } {
  const calls: unknown[] = [];
  const tool = defineTool({
    name: 'look',
    description: 'Looks.',
    readOnly: true,
    execute(input) {
      calls.push(input);
      return 'seen';
    },
  });
  return { tool, calls };
}

/** Asserts that `actual` differs from the official client's `reference` in exactly `differences`. */
export function assertDifferences<Fields extends object>(
  actual: Fields,
  reference: Fields,
  differences: Partial<Fields> = {},
): void {
  assert.deepEqual(actual, { ...reference, ...differences });
  for (const [field, value] of Object.entries(differences)) {
    assert.notDeepEqual(reference[field as keyof Fields], value, `Expected ${field} to differ.`);
  }
}
