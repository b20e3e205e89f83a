import { EMPTY, concat, concatMap, defer, of, type Observable, type ObservableInput } from 'rxjs';
import { sumUsage, type Usage } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { RuntimeArtifact, RuntimeReference, ServerEvent } from 'turnstream/runtime';
import { splitWords, type Play, type Prompt, type Step, type StepResult } from '../script';

/** Emits the request body posted for the question or approval `ref`, then completes. */
export type WaitForAnswer = (ref: string) => Observable<Readonly<Record<string, unknown>>>;

type StepByType<Type> = Extract<Step, { type: Type }>;

/**
 * Encodes a script as the events of one reply, running it again after each round with new results.
 */
export class RuntimeReply {
  readonly messageRef = `msg_${createId()}`;
  content = '';
  #reasoning = '';
  #usage: Usage | undefined;
  readonly #references: RuntimeReference[] = [];
  readonly #artifacts: RuntimeArtifact[] = [];
  readonly #results: StepResult[] = [];
  readonly #play: Play;
  readonly #prompt: Pick<Prompt, 'text' | 'files'>;
  readonly #waitForAnswer: WaitForAnswer;

  constructor(play: Play, prompt: Pick<Prompt, 'text' | 'files'>, waitForAnswer: WaitForAnswer) {
    this.#play = play;
    this.#prompt = prompt;
    this.#waitForAnswer = waitForAnswer;
  }

  streamEvents(): Observable<ServerEvent> {
    return concat(
      of<ServerEvent>({ type: 'message:start', messageRef: this.messageRef, role: 'assistant' }),
      this.#playRound(),
      defer(() => of(this.#createCompleteEvent())),
    );
  }

  #playRound(): Observable<ServerEvent> {
    const results = [...this.#results];
    return concat(
      this.#play({ ...this.#prompt, results }).pipe(concatMap((step) => this.#toStepEvents(step))),
      defer(() => (this.#results.length > results.length ? this.#playRound() : EMPTY)),
    );
  }

  #toStepEvents(step: Step): ObservableInput<ServerEvent> {
    switch (step.type) {
      case 'text':
        this.content += step.delta;
        return [{ type: 'message:delta', delta: step.delta }];
      case 'reasoning':
        this.#reasoning += step.delta;
        return [{ type: 'runtime:status', status: this.#reasoning }];
      case 'tool': {
        const toolCallRef = `call_${createId()}`;
        return [createCallStartEvent(step, toolCallRef), createCallEndEvent(step, toolCallRef)];
      }
      case 'approval':
        return this.#requestApproval(step);
      case 'question':
        return this.#askQuestion(step);
      case 'source':
        this.#references.push({ title: step.title, url: step.url });
        return [];
      case 'artifact': {
        const { type: _type, ...fields } = step;
        const artifact = { artifactRef: `art_${createId()}`, ...fields };
        this.#artifacts.push(artifact);
        return [{ type: 'artifact:created', artifact }];
      }
      case 'fail':
        return [{ type: 'error', code: 'agent_failed', message: step.message, retryable: true }];
      case 'usage':
        this.#usage = sumUsage([this.#usage, step.usage]);
        return [];
      case 'call':
      case 'arguments':
      case 'data':
      case 'metadata':
      case 'finish':
        return [];
    }
  }

  #requestApproval(step: StepByType<'approval'>): Observable<ServerEvent> {
    const toolCallRef = `call_${createId()}`;
    const approvalRef = `apr_${createId()}`;
    const resolution$ = this.#waitForAnswer(approvalRef).pipe(
      concatMap(({ decision }): ServerEvent[] => {
        const approved = decision === 'approved';
        this.#results.push({ type: 'approval', name: step.name, approved });
        const resolvedEvent = { type: 'approval:resolved', approvalRef, decision } as const;
        return approved ? [resolvedEvent, createCallEndEvent(step, toolCallRef)] : [resolvedEvent];
      }),
    );
    const { title } = step;
    const request = { type: 'approval:requested', approvalRef, toolCallRef, title } as const;
    return concat(of(createCallStartEvent(step, toolCallRef), request), resolution$);
  }

  #askQuestion({ title, fields }: StepByType<'question'>): Observable<ServerEvent> {
    const interactionRef = `int_${createId()}`;
    const resolution$ = this.#waitForAnswer(interactionRef).pipe(
      concatMap(({ response }): ServerEvent[] => {
        this.#results.push({ type: 'question', answer: response as Record<string, unknown> });
        return [{ type: 'interaction:resolved', interactionRef, response }];
      }),
    );
    const interaction = { interactionRef, title, fields: fields.map((field) => ({ ...field })) };
    return concat(of<ServerEvent>({ type: 'interaction:requested', interaction }), resolution$);
  }

  #createCompleteEvent(): ServerEvent {
    const { content } = this;
    const inputTokens = splitWords(this.#prompt.text).length;
    const outputTokens = splitWords(content).length;
    const usage = this.#usage ?? {
      inputTokens,
      outputTokens,
      totalTokens: inputTokens + outputTokens,
    };
    return {
      type: 'message:complete',
      content,
      usage: { ...usage },
      references: this.#references,
      artifacts: this.#artifacts,
    };
  }
}

function createCallStartEvent(
  { name, input }: StepByType<'tool' | 'approval'>,
  toolCallRef: string,
): ServerEvent {
  return { type: 'tool:start', toolCallRef, name, inputPreview: input };
}

function createCallEndEvent(
  { output, error }: Pick<StepByType<'tool'>, 'output' | 'error'>,
  toolCallRef: string,
): ServerEvent {
  return error === undefined
    ? { type: 'tool:result', toolCallRef, output }
    : { type: 'tool:error', toolCallRef, code: 'tool_failed', message: error };
}
