import { catchError, concat, concatMap, defer, takeWhile, type Observable } from 'rxjs';
import { toolOutputText } from 'turnstream';
import { createId } from 'turnstream/internal';
import type {
  LangGraphInterrupt,
  LangGraphMessage,
  LangGraphThreadState,
} from 'turnstream/langgraph';
import type { Play, Step, StepResult } from '../script';
import { trackCalls, type TrackedStep } from './track-calls';

export type RunEvent = readonly [name: string, data: unknown];

/** A checkpoint, with the script's progress in its turn. */
export interface Checkpoint extends LangGraphThreadState {
  readonly results: readonly StepResult[];
  /** The steps that await an answer, by the id of their interrupt. */
  readonly openSteps: ReadonlyMap<string, TrackedStep>;
}

interface OpenReply extends LangGraphMessage {
  readonly content: Record<string, string>[];
  readonly tool_calls: { id: string; name: string; args: unknown }[];
}

export interface RunInput {
  readonly checkpoint_id?: string;
  readonly input?: { readonly messages?: readonly LangGraphMessage[] };
  readonly command?: { readonly resume: Readonly<Record<string, unknown>> };
}

/** Runs a script as a graph would, and appends its checkpoints to `checkpoints`. */
export class ScriptedRun {
  #parent: Checkpoint | undefined;
  #messages: LangGraphMessage[];
  #results: StepResult[] = [];
  #reply = createReply();
  readonly #openSteps = new Map<string, TrackedStep>();
  readonly #interrupts: LangGraphInterrupt[] = [];
  readonly #checkpoints: Checkpoint[];
  readonly #request: RunInput;

  constructor(checkpoints: Checkpoint[], request: RunInput) {
    this.#checkpoints = checkpoints;
    this.#request = request;
    const { checkpoint_id: id } = request;
    this.#parent = checkpoints.findLast(
      ({ checkpoint }) => !id || checkpoint?.checkpoint_id === id,
    );
    this.#messages = [...(this.#parent?.values?.messages ?? [])];
  }

  /** Emits the events between `metadata` and `end`. The last is `error` if the script fails. */
  execute(play: Play): Observable<RunEvent> {
    const { command, input } = this.#request;
    if (command) this.#applyAnswers(command.resume);
    else {
      this.#save(['__start__']);
      const isNew = (message: LangGraphMessage): boolean =>
        !this.#messages.some(({ id }) => id === message.id);
      this.#messages.push(...(input?.messages ?? []).filter(isNew));
    }
    const text = this.#messages.findLast(({ type }) => type === 'human')?.content as string;
    return concat(
      [this.#save(['agent'])],
      play({ text, results: this.#results }).pipe(
        catchError((error: unknown): Step[] => [{ type: 'fail', message: String(error) }]),
        trackCalls(),
        concatMap((step) => this.#applyStep(step)),
      ),
      defer(() => this.#finish()),
    ).pipe(takeWhile(([name]) => name !== 'error', true));
  }

  #applyAnswers(resume: Readonly<Record<string, unknown>>): void {
    this.#results = [...(this.#parent?.results ?? [])];
    for (const [id, step] of this.#parent?.openSteps ?? []) {
      const answer = resume[id];
      if (step.type === 'approval') {
        const approved = (answer as { type?: string } | undefined)?.type !== 'reject' && !!answer;
        this.#results.push({ type: 'approval', name: step.name, approved });
        this.#messages.push(
          createResult(step.callId, step.output, approved ? undefined : 'Rejected.'),
        );
      } else {
        const fields = typeof answer === 'object' ? { ...answer } : { value: answer };
        this.#results.push({ type: 'question', answer: fields });
      }
    }
  }

  #applyStep(step: TrackedStep): RunEvent[] {
    const reply = this.#reply;
    const toFragment = (fields: object): RunEvent => [
      'messages',
      [{ type: 'ai', id: reply.id, ...fields }, {}],
    ];
    switch (step.type) {
      case 'text':
      case 'reasoning': {
        const block = { type: step.type, [step.type]: step.delta };
        reply.content.push(block);
        return [toFragment({ content: [block] })];
      }
      case 'arguments':
      case 'approval':
      case 'tool': {
        const { callId: id, name, inputDelta: args } = step;
        const fragment = toFragment({ tool_call_chunks: [{ id, name, args }] });
        if (step.type === 'arguments') return [fragment];
        reply.tool_calls.push({ id, name, args: step.input ?? {} });
        if (step.type === 'approval') {
          const fields = {
            tool_call_id: id,
            name,
            args: step.input ?? {},
            description: step.title,
          };
          this.#interrupt(step, { type: 'tool_approval', ...fields });
          return [fragment];
        }
        this.#messages.push(reply, createResult(id, step.output, step.error));
        this.#reply = createReply();
        return [fragment, this.#save(['agent'])];
      }
      case 'question':
        this.#interrupt(step, step.title);
        return [];
      case 'data':
        return [['custom', step.data]];
      case 'fail':
        this.#save(['agent'], step.message);
        return [['error', { error: 'Error', message: step.message }]];
      default:
        return [];
    }
  }

  #interrupt(step: TrackedStep, value: unknown): void {
    const id = createId();
    this.#openSteps.set(id, step);
    this.#interrupts.push({ id, value });
  }

  #finish(): RunEvent[] {
    const reply = this.#reply;
    if (reply.content.length || reply.tool_calls.length) this.#messages.push(reply);
    if (!this.#interrupts.length) return [this.#save([])];
    return [this.#save(['tools']), ['updates', { __interrupt__: this.#interrupts }]];
  }

  #save(next: readonly string[], error?: string): RunEvent {
    const values = {
      ...this.#parent?.values,
      ...this.#request.input,
      messages: [...this.#messages],
    };
    this.#parent = {
      values,
      next,
      tasks: [{ error, interrupts: next[0] === 'tools' ? this.#interrupts : [] }],
      checkpoint: { checkpoint_id: createId() },
      parent_checkpoint: this.#parent?.checkpoint,
      results: this.#results,
      openSteps: this.#openSteps,
    };
    this.#checkpoints.push(this.#parent);
    return ['values', values];
  }
}

function createReply(): OpenReply {
  return { type: 'ai', id: createId(), content: [], tool_calls: [] };
}

function createResult(callId: string, output: unknown, error?: string): LangGraphMessage {
  const status = error === undefined ? 'success' : 'error';
  const content = error ?? toolOutputText(output);
  return { type: 'tool', id: createId(), tool_call_id: callId, content, status };
}
