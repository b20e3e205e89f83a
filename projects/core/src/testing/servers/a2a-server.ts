import { Subject, concat, endWith, map, of, takeUntil, takeWhile } from 'rxjs';
import type { A2AArtifact, A2AMessage, A2APart, A2ATask, A2ATaskStatus } from 'turnstream/a2a';
import { createId } from 'turnstream/internal';
import { createSseResponse, sseFrame, type ProtocolServer } from '../respond';
import type { Play, Step, StepResult } from '../script';

interface StoredTask {
  snapshot: A2ATask;
  readonly results: StepResult[];
  readonly updates$: Subject<{
    statusUpdate?: { taskId: string; status: A2ATaskStatus };
    artifactUpdate?: object;
  }>;
  readonly cancelled$: Subject<void>;
}

interface RpcRequest {
  readonly id: unknown;
  readonly method: string;
  readonly params: { readonly id?: string; readonly contextId?: string; message?: A2AMessage };
}

const isRunning = ({ state }: A2ATaskStatus): boolean => state === 'TASK_STATE_WORKING';
const isTerminal = (status: A2ATaskStatus): boolean =>
  !isRunning(status) && status.state !== 'TASK_STATE_INPUT_REQUIRED';

/** An A2A 1.0 server. It encodes `text`, `artifact`, `data`, `question` and `fail` steps. */
export function a2aServer(play: Play): ProtocolServer {
  const tasks = new Map<string, StoredTask>();
  return async (request, path) => {
    if (path[0] === '.well-known') return Response.json(createCard(request.url));
    const { id, method, params } = (await request.json()) as RpcRequest;
    const toResponse = (result: object): object => ({ jsonrpc: '2.0', id, result });
    const reject = (code: number, message: string): Response =>
      Response.json({ jsonrpc: '2.0', id, error: { code, message } });
    const subscribe = ({ snapshot, updates$ }: StoredTask): Response => {
      const untilEnd$ = updates$.pipe(
        takeWhile(({ statusUpdate }) => !statusUpdate || isRunning(statusUpdate.status), true),
      );
      return createSseResponse(
        concat(of({ task: snapshot }), untilEnd$).pipe(
          map((result) => sseFrame(toResponse(result))),
        ),
      );
    };

    if (method === 'ListTasks') {
      const snapshots = [...tasks.values()].map(({ snapshot }) => snapshot);
      const matches = snapshots.filter(({ contextId }) => contextId === params.contextId);
      return Response.json(toResponse({ tasks: matches.reverse() }));
    }
    const { message } = params;
    const task =
      message && !message.taskId
        ? createTask(message)
        : tasks.get(params.id ?? message?.taskId ?? '');
    if (!task) return reject(-32001, 'Task not found.');
    tasks.set(task.snapshot.id, task);
    if (method === 'GetTask') return Response.json(toResponse(task.snapshot));
    if (isTerminal(task.snapshot.status)) {
      return reject(method === 'CancelTask' ? -32002 : -32004, 'The task has ended.');
    }
    if (method === 'CancelTask') {
      task.cancelled$.next();
      setStatus(task, 'TASK_STATE_CANCELED');
      return Response.json(toResponse(task.snapshot));
    }
    if (!message) return subscribe(task);
    task.snapshot = { ...task.snapshot, history: [...(task.snapshot.history ?? []), message] };
    const response =
      method === 'SendMessage'
        ? Response.json(toResponse({ task: task.snapshot }))
        : subscribe(task);
    runScript(play, task, message);
    return response;
  };
}

function createCard(cardUrl: string): object {
  const url = cardUrl.replace(/\/\.well-known.*/, '');
  return {
    name: 'Scripted agent',
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: true },
    defaultInputModes: ['*/*'],
  };
}

function createTask({ contextId = createId() }: A2AMessage): StoredTask {
  return {
    snapshot: { id: createId(), contextId, status: { state: 'TASK_STATE_WORKING' } },
    results: [],
    updates$: new Subject(),
    cancelled$: new Subject(),
  };
}

function runScript(play: Play, task: StoredTask, { taskId, parts: [part] = [] }: A2AMessage): void {
  if (taskId) {
    const answer = (part?.data ?? { text: part?.text }) as Record<string, unknown>;
    task.results.push({ type: 'question', answer });
    setStatus(task, 'TASK_STATE_WORKING');
  }
  const parts = task.snapshot.history?.[0]?.parts ?? [];
  const textId = createId();
  play({
    text: parts.map(({ text }) => text ?? '').join(''),
    files: parts.flatMap(({ filename }) => filename ?? []),
    results: task.results,
  })
    .pipe(
      endWith(undefined),
      takeWhile((step) => step?.type !== 'fail' && step?.type !== 'question', true),
      takeUntil(task.cancelled$),
    )
    .subscribe({
      next: (step) => applyStep(task, step, textId),
      error: (error: unknown) => setStatus(task, 'TASK_STATE_FAILED', String(error)),
    });
}

function applyStep(task: StoredTask, step: Step | undefined, textId: string): void {
  if (!step) setStatus(task, 'TASK_STATE_COMPLETED');
  else if (step.type === 'fail') setStatus(task, 'TASK_STATE_FAILED', step.message);
  else if (step.type === 'question') setStatus(task, 'TASK_STATE_INPUT_REQUIRED', step.title);
  else if (step.type === 'text') {
    putArtifact(task, { artifactId: textId }, { text: step.delta }, true);
  } else if (step.type === 'data') {
    putArtifact(task, { artifactId: step.id ?? createId(), name: step.name }, { data: step.data });
  } else if (step.type === 'artifact') {
    const { title, mediaType, content } = step;
    const url = `data:${mediaType},${encodeURIComponent(content)}`;
    putArtifact(task, { artifactId: createId(), name: title }, { url, mediaType });
  }
}

function putArtifact(task: StoredTask, fields: A2AArtifact, part: A2APart, append = false): void {
  const { id: taskId, artifacts = [] } = task.snapshot;
  const artifactsById = new Map(artifacts.map((artifact) => [artifact.artifactId, artifact]));
  const earlierParts = (append && artifactsById.get(fields.artifactId)?.parts) || [];
  artifactsById.set(fields.artifactId, { ...fields, parts: [...earlierParts, part] });
  task.snapshot = { ...task.snapshot, artifacts: [...artifactsById.values()] };
  const artifact = { ...fields, parts: [part] };
  task.updates$.next({ artifactUpdate: { taskId, artifact, append: earlierParts.length > 0 } });
}

function setStatus(task: StoredTask, state: A2ATaskStatus['state'], text?: string): void {
  const { id: taskId, history = [] } = task.snapshot;
  const messages: A2AMessage[] = text
    ? [{ messageId: createId(), role: 'ROLE_AGENT', parts: [{ text }] }]
    : [];
  const status = { state, message: messages[0] };
  task.snapshot = { ...task.snapshot, status, history: [...history, ...messages] };
  task.updates$.next({ statusUpdate: { taskId, status } });
}
