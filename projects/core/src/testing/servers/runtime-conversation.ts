import {
  AsyncSubject,
  ReplaySubject,
  Subject,
  catchError,
  map,
  merge,
  of,
  skip,
  takeWhile,
  tap,
  type Observable,
} from 'rxjs';
import { toStreamError } from 'turnstream';
import { createId, omit } from 'turnstream/internal';
import type {
  RuntimeConversation,
  RuntimeMessage,
  ServerEvent,
  UploadedFile,
} from 'turnstream/runtime';
import { sseFrame } from '../respond';
import type { Play } from '../script';
import { RuntimeReply } from './runtime-reply';
import { ToolCallLog } from './runtime-tool-calls';

type Body = Readonly<Record<string, unknown>>;

const MAX_TITLE_LENGTH = 60;
const SUPERSEDED_EVENT: ServerEvent = {
  type: 'error',
  code: 'superseded',
  message: 'A newer message ended this turn.',
};

/** One conversation. Its turns run with or without subscribers, and can be replayed. */
export class StoredConversation {
  readonly messages: RuntimeMessage[] = [];
  summary: RuntimeConversation;
  readonly #turns: Observable<string>[] = [];
  readonly #pendingAnswers = new Map<string, AsyncSubject<Body>>();
  readonly #interruptions$ = new Subject<ServerEvent>();
  readonly #play: Play;

  constructor(play: Play, title: string | undefined) {
    this.#play = play;
    const now = new Date().toISOString();
    this.summary = { conversationRef: `conv_${createId()}`, title, createdAt: now, updatedAt: now };
  }

  /** Ends the active turn, starts a new one, and returns its SSE frames. */
  send(content: string, files: UploadedFile[], idempotencyKey?: string): Observable<string> {
    this.#interruptions$.next(SUPERSEDED_EVENT);
    const title = this.summary.title ?? content.slice(0, MAX_TITLE_LENGTH);
    this.summary = { ...this.summary, title, updatedAt: new Date().toISOString() };
    const messageRef = `msg_${createId()}`;
    this.messages.push({ messageRef, role: 'user', content, files, idempotencyKey });

    const prompt = { text: content, files: files.map(({ name }) => name ?? '') };
    const reply = new RuntimeReply(this.#play, prompt, (ref) => this.#waitForAnswer(ref));
    const log = new ToolCallLog();
    const frames$ = new ReplaySubject<string>();
    const turnIndex = this.#turns.push(frames$) - 1;
    merge(this.#interruptions$, reply.streamEvents())
      .pipe(
        catchError((error: unknown) =>
          of<ServerEvent>({ type: 'error', message: toStreamError(error).message }),
        ),
        tap((event) => this.#storeReply(reply, log, event)),
        takeWhile(({ type }) => type !== 'message:complete' && type !== 'error', true),
        map((event, index) => sseFrame(event, { id: `${turnIndex}-${index}` })),
      )
      .subscribe(frames$);
    return frames$;
  }

  /**
   * Returns the frames after `lastEventId` in its turn or, if it is null, the entire active turn.
   */
  replayTurn(lastEventId: string | null): Observable<string> | undefined {
    if (lastEventId === null) {
      return this.messages.at(-1)?.role === 'user' ? this.#turns.at(-1) : undefined;
    }
    const [turnIndex = NaN, index = NaN] = lastEventId.split('-').map(Number);
    return this.#turns[turnIndex]?.pipe(skip(index + 1));
  }

  /** Resolves the question or approval `ref` with `body`. Returns whether it was pending. */
  resolveRequest(ref: string, body: Body): boolean {
    const answer$ = this.#pendingAnswers.get(ref);
    this.#pendingAnswers.delete(ref);
    answer$?.next(body);
    answer$?.complete();
    return answer$ !== undefined;
  }

  #waitForAnswer(ref: string): Observable<Body> {
    const answer$ = new AsyncSubject<Body>();
    this.#pendingAnswers.set(ref, answer$);
    return answer$;
  }

  #storeReply({ messageRef, content }: RuntimeReply, log: ToolCallLog, event: ServerEvent): void {
    log.record(event);
    if (event.type !== 'message:complete' && event.type !== 'error') return;
    const finalFields =
      event.type === 'error' ? { error: omit(event, 'type') } : omit(event, 'type');
    const callFields = log.calls.length ? { toolCalls: log.calls } : {};
    this.messages.push({ messageRef, role: 'assistant', content, ...callFields, ...finalFields });
    this.#pendingAnswers.clear();
  }
}
