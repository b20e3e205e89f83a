import {
  concatMap,
  defer,
  from,
  map,
  of,
  timer,
  type Observable,
  type ObservableInput,
} from 'rxjs';
import type { FinishReason, QuestionField, Usage } from 'turnstream';

/** One step of a scripted reply. A protocol skips the steps that it cannot encode. */
export type Step =
  | { readonly type: 'text' | 'reasoning'; readonly delta: string }
  /** A server-side tool call. It fails if `error` is set. */
  | {
      readonly type: 'tool';
      readonly name: string;
      readonly input?: unknown;
      readonly output?: unknown;
      readonly error?: string;
    }
  /** A client-side tool call. */
  | { readonly type: 'call'; readonly name: string; readonly input: unknown }
  /** A server-side tool call that needs the user's approval, and returns `output` if approved. */
  | {
      readonly type: 'approval';
      readonly name: string;
      readonly title: string;
      readonly input?: unknown;
      readonly output?: unknown;
    }
  | { readonly type: 'question'; readonly title: string; readonly fields: readonly QuestionField[] }
  | { readonly type: 'source'; readonly title: string; readonly url: string }
  | {
      readonly type: 'artifact';
      readonly title: string;
      readonly mediaType: string;
      readonly content: string;
    }
  /** A fragment of the arguments of the next `tool`, `call` or `approval` with this `name`. */
  | { readonly type: 'arguments'; readonly name: string; readonly delta: string }
  /** A data part. It replaces an earlier one with the same `id`. */
  | { readonly type: 'data'; readonly name: string; readonly data: unknown; readonly id?: string }
  /** Merged into the reply's `metadata`. */
  | { readonly type: 'metadata'; readonly metadata: Readonly<Record<string, unknown>> }
  /** Sets the token counts that the round ends with. */
  | { readonly type: 'usage'; readonly usage: Usage }
  /** Sets the finish reason that the round ends with. */
  | { readonly type: 'finish'; readonly reason: FinishReason }
  /** The agent fails, which ends the turn. */
  | { readonly type: 'fail'; readonly message: string };

/** The result of a `call`, `approval` or `question` step. */
export type StepResult =
  | { readonly type: 'call'; readonly name: string; readonly output: string }
  | { readonly type: 'approval'; readonly name: string; readonly approved: boolean }
  | { readonly type: 'question'; readonly answer: Readonly<Record<string, unknown>> };

/** The input of a script. */
export interface Prompt {
  /** The user's latest message. */
  readonly text: string;
  /** The names of its attachments. */
  readonly files: readonly string[];
  /** The names of the client-side tools. */
  readonly tools: readonly string[];
  /** All results of this turn so far. The script runs again after each round that requests any. */
  readonly results: readonly StepResult[];
}

/**
 * Returns one round of a reply. A string is a text delta. Return a `Subject` to emit steps
 * manually.
 */
export type Script = (prompt: Prompt) => ObservableInput<Step | string>;

/** Runs a script and emits its steps, for a protocol's server to encode. */
export type Play = (prompt: Pick<Prompt, 'text'> & Partial<Prompt>) => Observable<Step>;

/** Adapts `script` to a `Play` that waits `delayMs` before each step. */
export function createPlay(script: Script, delayMs = 0): Play {
  return (prompt) =>
    defer(() => {
      const steps = script({ files: [], tools: [], results: [], ...prompt });
      return typeof steps === 'string' ? of(steps) : from(steps);
    }).pipe(
      map((step): Step => (typeof step === 'string' ? { type: 'text', delta: step } : step)),
      concatMap((step) => (delayMs ? timer(delayMs).pipe(map(() => step)) : of(step))),
    );
}

/** Splits `text` into deltas of about one word, as a model streams it. */
export function splitWords(text: string): string[] {
  return text.match(/\S*\s*/g)?.filter(Boolean) ?? [];
}
