import {
  ReplaySubject,
  Subject,
  concatAll,
  defer,
  map,
  skip,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { createId } from 'turnstream/internal';
import {
  createNoContentResponse,
  createSseResponse,
  sseFrame,
  type ProtocolServer,
} from '../respond';
import type { Play } from '../script';
import { ScriptedRun, type Checkpoint, type RunEvent, type RunInput } from './langgraph-run';

interface RunRecord {
  readonly run_id: string;
  readonly metadata: unknown;
  status: string;
}

interface StoredRun {
  readonly record: RunRecord;
  readonly events$: ReplaySubject<RunEvent>;
  readonly cancelled$: ReplaySubject<void>;
}

interface StoredThread {
  metadata: Record<string, unknown>;
  readonly checkpoints: Checkpoint[];
  readonly runs: StoredRun[];
  /** A thread executes one run at a time. */
  readonly queue$: Subject<Observable<unknown>>;
  updatedAt: number;
}

interface RequestBody extends RunInput {
  readonly assistant_id?: string;
  readonly metadata?: object;
  readonly multitask_strategy?: string;
  readonly limit?: number;
  readonly offset?: number;
  readonly before?: { readonly configurable: { readonly checkpoint_id: string } };
}

const isActive = ({ record }: StoredRun): boolean => /pending|running/.test(record.status);

/** A LangGraph server, with checkpoints. It skips client-side calls, sources and artifacts. */
export function langGraphServer(play: Play): ProtocolServer {
  const threads = new Map<string, StoredThread>();
  return async (request, [, threadId = '', resource, id, action]) => {
    const body = JSON.parse((await request.text()) || '{}') as RequestBody;
    if (threadId === 'search') return Response.json(searchThreads(threads, body));
    if (id === 'stream') {
      const thread = threads.get(threadId) ?? createThread(body.metadata);
      thread.metadata = {
        ...thread.metadata,
        [getAssistantField(body.assistant_id)]: body.assistant_id,
      };
      threads.set(threadId, thread);
      return body.multitask_strategy === 'reject' && thread.runs.some(isActive)
        ? new Response('Thread is already running a task.', { status: 422 })
        : streamRun(enqueueRun(play, thread, body));
    }
    const thread = threads.get(threadId);
    if (!thread) return new Response('Thread not found', { status: 404 });
    if (request.method === 'DELETE') {
      threads.delete(threadId);
      return createNoContentResponse();
    }
    if (request.method === 'PATCH') {
      thread.metadata = { ...thread.metadata, ...body.metadata };
      thread.updatedAt = Date.now();
    }
    if (!resource) return Response.json(toWireThread([threadId, thread]));
    const { checkpoints, runs } = thread;
    const head = checkpoints.at(-1);
    if (resource === 'state' && request.method === 'POST' && head) {
      const checkpoint = { checkpoint_id: createId() };
      checkpoints.push({
        ...head,
        next: [],
        tasks: [],
        checkpoint,
        parent_checkpoint: head.checkpoint,
      });
    }
    if (resource === 'state') {
      const state = checkpoints.findLast(
        ({ checkpoint }) => !id || checkpoint?.checkpoint_id === id,
      );
      return Response.json(state ?? {});
    }
    if (resource === 'history') {
      const states = checkpoints.toReversed();
      const beforeId = body.before?.configurable.checkpoint_id;
      const start =
        states.findIndex(({ checkpoint }) => checkpoint?.checkpoint_id === beforeId) + 1;
      return Response.json(states.slice(start, start + (body.limit ?? 10)));
    }
    if (!id) {
      const status = new URL(request.url).searchParams.get('status');
      const records = runs.map(({ record }) => record);
      return Response.json(records.filter((record) => !status || record.status === status));
    }
    const run = runs.find(({ record }) => record.run_id === id);
    if (!run) return new Response('Run not found', { status: 404 });
    if (action === 'stream') {
      return streamRun(run, Number(request.headers.get('last-event-id')) + 1);
    }
    if (action !== 'cancel') return Response.json(run.record);
    if (isActive(run)) run.record.status = 'interrupted';
    run.cancelled$.next();
    return createNoContentResponse();
  };
}

/** This server has no assistants, so it knows only the one of the two fields that a run names. */
function getAssistantField(assistantId = ''): string {
  return /^[\da-f-]{36}$/i.test(assistantId) ? 'assistant_id' : 'graph_id';
}

function createThread(metadata: object | undefined): StoredThread {
  const queue$ = new Subject<Observable<unknown>>();
  queue$.pipe(concatAll()).subscribe();
  return { metadata: { ...metadata }, checkpoints: [], runs: [], queue$, updatedAt: 0 };
}

function searchThreads(
  threads: ReadonlyMap<string, StoredThread>,
  { metadata = {}, offset = 0, limit = 10 }: RequestBody,
): object[] {
  const isMatch = (thread: StoredThread): boolean =>
    Object.entries(metadata).every(([name, value]) => thread.metadata[name] === value);
  return [...threads]
    .filter(([, thread]) => isMatch(thread))
    .sort(([, a], [, b]) => b.updatedAt - a.updatedAt)
    .slice(offset, offset + limit)
    .map(toWireThread);
}

function toWireThread([id, { metadata, updatedAt, checkpoints }]: [string, StoredThread]): object {
  return {
    thread_id: id,
    metadata,
    updated_at: new Date(updatedAt).toISOString(),
    values: checkpoints.at(-1)?.values,
  };
}

function enqueueRun(play: Play, thread: StoredThread, body: RequestBody): StoredRun {
  const record: RunRecord = { run_id: createId(), metadata: body.metadata, status: 'pending' };
  const run: StoredRun = { record, events$: new ReplaySubject(), cancelled$: new ReplaySubject() };
  thread.runs.push(run);
  thread.updatedAt = Date.now();
  const execute$ = defer(() => {
    record.status = 'running';
    run.events$.next(['metadata', { run_id: record.run_id, attempt: 1 }]);
    return new ScriptedRun(thread.checkpoints, body).execute(play);
  });
  thread.queue$.next(
    execute$.pipe(
      takeUntil(run.cancelled$),
      tap({
        next(event) {
          if (event[0] === 'error') record.status = 'error';
          run.events$.next(event);
        },
        complete() {
          if (isActive(run)) record.status = 'success';
          run.events$.next(['end', { run_id: record.run_id, status: record.status }]);
          run.events$.complete();
        },
      }),
    ),
  );
  return run;
}

function streamRun({ events$ }: StoredRun, start = 0): Response {
  return createSseResponse(
    events$.pipe(
      map(([event, data], index) =>
        sseFrame(JSON.stringify(data), { event, id: event === 'end' ? undefined : `${index}` }),
      ),
      skip(start),
    ),
  );
}
