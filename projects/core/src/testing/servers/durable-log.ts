import { Subject, concatMap, defer, takeUntil, takeWhile, tap, type Observable } from 'rxjs';
import { sumUsage, type Usage } from 'turnstream';
import { createId, mergeJson } from 'turnstream/internal';
import type {
  Attachment,
  DurableMessage,
  DurablePart,
  Settlement,
  Snapshot,
} from 'turnstream/durable';
import type { Play, Step } from '../script';

export interface Delivery {
  readonly kind: 'user' | 'signal';
  readonly body: string;
  readonly attachments?: readonly Attachment[];
}

type Reply = DurableMessage & { parts: DurablePart[]; metadata?: DurableMessage['metadata'] };

/** One conversation of the scripted durable server: its log, history and submission queue. */
export class DurableLog {
  readonly incarnation = `inc_${createId()}`;
  readonly chunks: object[] = [];
  readonly appended$ = new Subject<void>();
  readonly attachments = new Map<string, Attachment>();
  readonly #usageByMessageId = new Map<string, Usage>();
  readonly #conversationId = `conv_${createId()}`;
  readonly #messages: DurableMessage[] = [];
  readonly #settlements: Settlement[] = [];
  readonly #deliveries$ = new Subject<[string, Delivery]>();
  readonly #unsettledIds = new Set<string>();
  readonly #aborts$ = new Subject<void>();
  readonly #play: Play;

  constructor(play: Play) {
    this.#play = play;
    this.#appendChunks({ type: 'conversation-reset', snapshot: this.createSnapshot() });
    this.#deliveries$
      .pipe(
        concatMap(([id, delivery]) =>
          defer(() => (this.#unsettledIds.has(id) ? this.#runSubmission(id, delivery) : [])),
        ),
      )
      .subscribe();
  }

  get offset(): string {
    return String(this.chunks.length - 1);
  }

  createSnapshot(): Snapshot {
    return JSON.parse(
      JSON.stringify({
        v: 1,
        conversationId: this.#conversationId,
        offset: this.offset,
        messages: this.#messages,
        settlements: this.#settlements,
      }),
    ) as Snapshot;
  }

  submit(submissionId: string, delivery: Delivery): void {
    this.#unsettledIds.add(submissionId);
    this.#deliveries$.next([submissionId, delivery]);
  }

  abort(): boolean {
    const [runningId, ...queuedIds] = this.#unsettledIds;
    this.#unsettledIds.clear();
    this.#aborts$.next();
    for (const submissionId of queuedIds) {
      this.#settleSubmission({ submissionId, outcome: 'aborted' });
    }
    return runningId !== undefined;
  }

  #runSubmission(submissionId: string, delivery: Delivery): Observable<Step> {
    this.#appendDelivery(submissionId, delivery);
    const reply: Reply = {
      id: createId(),
      role: 'assistant',
      purpose: 'assistant',
      display: 'visible',
      submissionId,
      parts: [],
    };
    this.#messages.push(reply);
    this.#appendChunks({ type: 'message-started', messageId: reply.id, submissionId });

    let failureMessage: string | undefined;
    const files = (delivery.attachments ?? []).map(({ filename = 'file' }) => filename);
    return this.#play({ text: delivery.body, files }).pipe(
      tap((step) =>
        step.type === 'fail' ? (failureMessage = step.message) : this.#appendStep(reply, step),
      ),
      takeWhile(() => failureMessage === undefined),
      takeUntil(this.#aborts$),
      // `finalize` would run too late, after the next submission has started.
      tap({
        complete: () => {
          finishTextPart(reply);
          this.#appendChunks({ type: 'message-completed', messageId: reply.id });
          const wasAborted = !this.#unsettledIds.delete(submissionId);
          this.#settleSubmission({
            submissionId,
            ...(wasAborted ? { outcome: 'aborted' } : toOutcome(failureMessage)),
          });
        },
      }),
    );
  }

  #appendDelivery(submissionId: string, { kind, body, attachments = [] }: Delivery): void {
    const files = attachments.map((attachment): DurablePart => {
      const id = createId();
      this.attachments.set(id, attachment);
      return { type: 'file', id, mediaType: attachment.mimeType, filename: attachment.filename };
    });
    const message: DurableMessage = {
      id: createId(),
      submissionId,
      parts: [{ type: 'text', text: body, state: 'done' }, ...files],
      ...(kind === 'user'
        ? { role: 'user', purpose: 'user', display: 'visible' }
        : { role: 'system', purpose: 'dispatch', display: 'diagnostic' }),
    };
    this.#messages.push(message);
    this.#appendChunks({ type: 'message-appended', message });
  }

  #appendStep(reply: Reply, step: Step): void {
    const { id: messageId, parts } = reply;
    if (step.type === 'text' || step.type === 'reasoning') {
      const lastPart = parts.at(-1);
      const previousText = lastPart?.type === step.type ? (parts.pop(), lastPart.text) : '';
      finishTextPart(reply);
      parts.push({ type: step.type, text: previousText + step.delta, state: 'streaming' });
      this.#appendChunks({ type: 'message-delta', messageId, kind: step.type, delta: step.delta });
    } else if (step.type === 'tool') {
      const { name: toolName, input = {}, output, error: errorText } = step;
      const toolCallId = createId();
      const hasFailed = errorText !== undefined;
      const result = hasFailed ? { errorText } : { output };
      finishTextPart(reply);
      parts.push({
        type: 'dynamic-tool',
        toolCallId,
        toolName,
        input,
        state: hasFailed ? 'output-error' : 'output-available',
        ...result,
      });
      this.#appendChunks(
        { type: 'tool-input', messageId, toolCallId, toolName, input },
        { type: hasFailed ? 'tool-output-error' : 'tool-output', toolCallId, ...result },
      );
    } else if (step.type === 'data') {
      const { name, data } = step;
      const index = parts.findIndex(({ type }) => type === `data-${name}`);
      if (index < 0) finishTextPart(reply);
      parts[index < 0 ? parts.length : index] = { type: `data-${name}`, data };
      this.#appendChunks({ type: 'data-part', messageId, name, data });
    } else if (step.type === 'metadata' || step.type === 'usage') {
      const metadata =
        step.type === 'usage' ? { usage: this.#addUsage(messageId, step.usage) } : step.metadata;
      reply.metadata = mergeJson(reply.metadata, metadata);
      this.#appendChunks({ type: 'message-metadata', messageId, metadata });
    }
  }

  /** Adds a round's token counts to its reply's, and returns the total in the wire format. */
  #addUsage(messageId: string, usage: Usage): object {
    const total = sumUsage([this.#usageByMessageId.get(messageId), usage]) ?? usage;
    this.#usageByMessageId.set(messageId, total);
    return toWireUsage(total);
  }

  #settleSubmission(settlement: Settlement): void {
    this.#settlements.push(settlement);
    this.#appendChunks({ type: 'submission-settled', ...settlement });
  }

  #appendChunks(...chunks: object[]): void {
    for (const chunk of chunks) {
      const position = { batch: this.chunks.length, index: 0 };
      this.chunks.push({ ...chunk, conversationId: this.#conversationId, position });
    }
    this.appended$.next();
  }
}

function toWireUsage(usage: Usage): object {
  const { inputTokens = 0, outputTokens: output, totalTokens } = usage;
  const { cachedInputTokens: cacheRead, cacheWriteTokens: cacheWrite } = usage;
  const input = inputTokens - (cacheRead ?? 0) - (cacheWrite ?? 0);
  return { input, output, totalTokens, cacheRead, cacheWrite };
}

function toOutcome(failureMessage: string | undefined): Pick<Settlement, 'outcome' | 'error'> {
  if (failureMessage === undefined) return { outcome: 'completed' };
  return { outcome: 'failed', error: { type: 'operation_failed', message: failureMessage } };
}

function finishTextPart({ parts }: Reply): void {
  const lastPart = parts.at(-1);
  if (lastPart && 'text' in lastPart) parts[parts.length - 1] = { ...lastPart, state: 'done' };
}
