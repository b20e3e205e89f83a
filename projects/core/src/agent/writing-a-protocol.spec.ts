import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { Subscription, endWith, map } from 'rxjs';
import { defineAgent, ndjsonFormat, type Agent, type ConnectionOptions } from 'turnstream';
import { conformanceCases, streamResponse, type Play, type Step } from 'turnstream/testing';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';

const guide = readFileSync(join(__dirname, '../../../../docs/writing-a-protocol.md'), 'utf8');
const HTTP_ONLY_CASES = /429|refusal|sign-in|endless line/;

/** Evaluates the guide's code block that exports `name`, so the guide itself is under test. */
function evaluateExample<Value>(name: string, globals: Record<string, unknown> = {}): Value {
  const source = guide.split(/```(?:ts)?/).find((block) => block.includes(`export const ${name} `));
  const code = transpile(source!, { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022 });
  const exported: Record<string, Value> = {};
  const scope = { exports: exported, require: jest.requireActual, ...globals };
  compileFunction(code, Object.keys(scope))(...Object.values(scope));
  return exported[name]!;
}

function toLine(step: Step) {
  if (step.type === 'text') return { type: 'token', text: step.delta };
  return step.type === 'fail' ? { type: 'failed', text: step.message } : { type: 'other' };
}

const createNdjsonServer = (play: Play) => async (request: Request) => {
  const lines$ = play(await request.json()).pipe(
    map(toLine),
    endWith({ type: 'done' }),
    map((line) => `${JSON.stringify(line)}\n`),
  );
  return streamResponse(lines$, 'application/x-ndjson');
};

/** Creates a mock WebSocket class that emits each complete line of the HTTP response. */
function createMockWebSocketClass({ fetch }: Pick<ConnectionOptions, 'fetch'>) {
  const connection = { endpoint: '/chat', fetch };
  const { call } = defineAgent({ connection, history: 'server', run: jest.fn(), reduce() {} });
  return class {
    readonly readyState = 1;
    declare onopen: (event: object) => void;
    declare onmessage: (event: { data: string }) => void;
    declare onclose: (event: { wasClean: boolean }) => void;
    private readonly subscription = new Subscription();

    constructor() {
      queueMicrotask(() => this.onopen({}));
    }

    send(text: string) {
      const messages$ = call((http) =>
        http.stream<{ data: string }>({
          body: JSON.parse(text),
          formats: [ndjsonFormat],
          decode: (frame, emit) => frame.unterminated || emit(frame),
          isLast: ({ data }) => !data,
          onClose: () => ({ data: '' }),
        }),
      );
      this.subscription.add(
        messages$.subscribe({
          next: (message) => message.data && this.onmessage(message),
          error: () => this.onclose({ wasClean: false }),
          complete: () => this.onclose({ wasClean: true }),
        }),
      );
    }

    close() {
      this.subscription.unsubscribe();
    }
  };
}

describe('the SSE example, run by the conformance example', () => {
  evaluateExample('sseServer', { it, sseAgent: evaluateExample('sseAgent') });
});

describe('the NDJSON example', () => {
  const createAgent = evaluateExample<(options: ConnectionOptions) => Agent>('ndjsonAgent');
  const agent = (options: object) => createAgent({ ...options, endpoint: '/chat' });
  for (const { name, run } of conformanceCases({ agent, server: createNdjsonServer })) {
    it(name, run);
  }
});

describe('the WebSocket example', () => {
  const createAgent =
    evaluateExample<(url: string, idleTimeoutMs?: number) => Agent>('socketAgent');
  const agent = (options: Partial<ConnectionOptions>) => {
    Object.assign(globalThis, { WebSocket: createMockWebSocketClass(options) });
    return createAgent('ws://localhost/chat', options.idleTimeoutMs);
  };
  for (const { name, run } of conformanceCases({ agent, server: createNdjsonServer })) {
    if (!HTTP_ONLY_CASES.test(name)) it(name, run);
  }
});
