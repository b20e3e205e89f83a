import {
  EMPTY,
  NEVER,
  expand,
  firstValueFrom,
  lastValueFrom,
  mergeMap,
  toArray,
  type Observable,
} from 'rxjs';
import { ofType, parseJson, reconnect } from 'turnstream';
import { withFaults, type Script } from 'turnstream/testing';
import { getRejection, createResponse } from '../../../test/helpers';
import { createPlay } from '../../testing/script';
import { runtimeServer } from '../../testing/servers/runtime-server';
import { collectAssistantMessage, runtime, type RuntimeOptions } from './index';

const collectValues = <T>(values$: Observable<T>) => lastValueFrom(values$.pipe(toArray()));
const TURN_INPUT = { conversationRef: 'c', content: 'Hi' };

async function setUpScriptedAgent(script: Script, options: Partial<RuntimeOptions> = {}) {
  const scriptSpy = jest.fn(script);
  const serve = runtimeServer(createPlay(scriptSpy));
  const server = withFaults((request) =>
    serve(request, new URL(request.url).pathname.split('/').slice(1)),
  );
  const agent = runtime({ endpoint: '/', fetch: server, ...options });
  const { conversationRef } = await firstValueFrom(agent.createConversation());
  return { agent, server, scriptSpy, turn: { conversationRef, content: 'Hi' } };
}

/** Creates an agent whose server responds to every request with `body`. */
function setUpFixedResponse(body: string, options: Partial<RuntimeOptions> = {}) {
  const type = body.startsWith('{') ? 'application/json' : 'Text/Event-Stream; charset=UTF-8';
  const server = withFaults(() => createResponse([body], type));
  return { server, agent: runtime({ endpoint: '/api/?v=2', fetch: server, ...options }) };
}

describe('idempotency', () => {
  it('creates one conversation and one turn for any number of subscriptions', async () => {
    const { agent, scriptSpy, turn } = await setUpScriptedAgent(() => ['Hello']);
    const created$ = agent.createConversation({ title: 'Once' });
    const events$ = agent.streamMessage(turn);
    expect(await collectValues(created$)).toEqual(await collectValues(created$));
    expect(await collectValues(events$)).toEqual(await collectValues(events$));
    expect(scriptSpy).toHaveBeenCalledTimes(1);
    await collectValues(agent.streamMessage(turn));
    expect(scriptSpy).toHaveBeenCalledTimes(2);
  });

  it.each([
    [true, 'Hello'],
    [false, 'network_error'],
  ])(
    'after a lost response, with idempotent: %s, results in %s',
    async (isIdempotent, expected) => {
      const { agent, server, scriptSpy, turn } = await setUpScriptedAgent(() => ['Hello'], {
        idempotent: isIdempotent,
      });
      server.loseResponse();
      const result = await firstValueFrom(
        agent.streamMessage(turn).pipe(reconnect({ initialDelayMs: 1 }), collectAssistantMessage()),
      ).then(
        ({ message }) => message.content,
        ({ code }: { code: string }) => code,
      );
      expect([result, scriptSpy.mock.calls.length]).toEqual([expected, 1]);
    },
  );

  it('fails with conflict when a key is reused with a different body', async () => {
    const { agent } = await setUpScriptedAgent(() => []);
    await collectValues(agent.createConversation({ title: 'A', idempotencyKey: 'k' }));
    const error = await getRejection(
      collectValues(agent.createConversation({ title: 'B', idempotencyKey: 'k' })),
    );
    expect(error).toMatchObject({ code: 'conflict', serverCode: 'key_reused', retryable: false });
  });
});

describe('the calls', () => {
  it('pages through the conversations', async () => {
    const { agent } = await setUpScriptedAgent(() => []);
    for (let index = 0; index < 44; index++) {
      await collectValues(agent.createConversation({ title: `${index}` }));
    }
    const pages = await collectValues(
      agent
        .listConversations()
        .pipe(
          expand(({ nextCursor: cursor }) =>
            cursor ? agent.listConversations({ cursor }) : EMPTY,
          ),
        ),
    );
    expect(pages.map(({ conversations }) => conversations.length)).toEqual([20, 20, 5]);
    expect(pages[0]?.conversations[0]?.title).toBe('43');
  });

  it('sends every turn option, under an encoded ref, and only on subscription', async () => {
    const { agent, server } = setUpFixedResponse('data: {"type":"message:complete"}\n\n');
    const body = {
      content: 'Hi',
      streamProfile: 'full',
      outputModuleTypes: ['chart'],
      providerGroundingDisplay: 'inline',
      hostContext: { page: 1 },
      fileRefs: ['f'],
    };
    const { signal } = new AbortController();
    const events$ = agent.streamMessage({
      ...body,
      conversationRef: 'a/é',
      idempotencyKey: 'k',
      signal,
    });
    expect(server.requests).toEqual([]);
    await collectValues(events$);
    const [request] = server.requests;
    expect(request?.url.href).toBe('http://localhost/api/conversations/a%2F%C3%A9/messages?v=2');
    expect([JSON.parse(request!.body), request?.headers.get('idempotency-key')]).toEqual([
      body,
      'k',
    ]);
  });

  it('fails with aborted when its signal is aborted', async () => {
    const { agent, turn } = await setUpScriptedAgent(() => NEVER);
    const controller = new AbortController();
    const events$ = agent.streamMessage({ ...turn, signal: controller.signal });
    await firstValueFrom(events$);
    const collected = collectValues(events$.pipe(collectAssistantMessage()));
    controller.abort();
    expect((await getRejection(collected)).code).toBe('aborted');
  });

  it('responds to an approval from the stream, and collects the complete turn', async () => {
    const { agent, turn } = await setUpScriptedAgent(({ results }) =>
      results.length
        ? ['b', { type: 'artifact', title: 'Plan', mediaType: 'text/plain', content: '.' }]
        : [
            'a',
            { type: 'source', title: 'S', url: 'https://s.test' },
            { type: 'approval', name: 'go', title: 'Go?' },
          ],
    );
    const events$ = agent.streamMessage(turn);
    const answers$ = events$.pipe(
      ofType('approval:requested'),
      mergeMap(({ approvalRef }) =>
        agent.respondToApproval({
          conversationRef: turn.conversationRef,
          approvalRef,
          decision: 'approved',
        }),
      ),
    );
    expect(await collectValues(answers$)).toEqual([undefined]);
    expect(await firstValueFrom(events$.pipe(collectAssistantMessage()))).toEqual({
      message: { messageRef: expect.stringMatching(/^msg_/), role: 'assistant', content: 'ab' },
      usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
      references: [{ title: 'S', url: 'https://s.test' }],
      files: [],
      artifacts: [expect.objectContaining({ title: 'Plan' })],
    });
  });

  it('rejects invalid input without sending a request', async () => {
    const { agent, server } = setUpFixedResponse('{}');
    const refs = { conversationRef: 'c', interactionRef: 'i' };
    const responses = [null, [], new Map(), new Date(), { a: {} }, { a: NaN }, { a: 1n }];
    const calls: Observable<unknown>[] = [
      ...responses.map((response) =>
        agent.respondToInteraction({ ...refs, response: response as never }),
      ),
      ...['', '.', '..'].map((ref) => agent.getConversationMessages(ref)),
      agent.respondToApproval({ conversationRef: 'c', approvalRef: 'a', decision: true as never }),
      agent.streamMessage({ ...TURN_INPUT, content: undefined as never }),
      agent.uploadFile({ file: 'text' as never }),
    ];
    for (const call$ of calls) {
      expect((await getRejection(collectValues(call$))).code).toBe('invalid_request');
    }
    expect(server.requests).toEqual([]);
  });

  it('names the call, the parameter and the invalid value or its type', async () => {
    const { agent } = setUpFixedResponse('{}');
    const calls: Observable<unknown>[] = [
      agent.respondToInteraction({
        conversationRef: 'c',
        interactionRef: 'i',
        response: { a: NaN },
      }),
      agent.respondToApproval({ conversationRef: 'c', approvalRef: 'a', decision: 'yes' as never }),
      agent.uploadFile({ file: 'private' as never }),
    ];
    const errors = await Promise.all(calls.map((call$) => getRejection(collectValues(call$))));
    expect(errors.map(({ message }) => message)).toEqual([
      'respondToInteraction(): response["a"] must be a string, finite number, boolean or null, but got NaN.',
      'respondToApproval(): decision must be "approved" or "denied", but got "yes".',
      'uploadFile(): file must be a File or a Blob, but got String.',
    ]);
  });

  it('checks the policy first, and disables all capabilities when the server has none', async () => {
    const { agent, server } = setUpFixedResponse('{}');
    server.refuse(404);
    const calls: Observable<unknown>[] = [
      agent.uploadFile({ file: new Blob() }),
      agent.respondToInteraction({ conversationRef: 'c', interactionRef: 'i', response: {} }),
      agent.respondToApproval({ conversationRef: 'c', approvalRef: 'a', decision: 'denied' }),
    ];
    for (const call$ of calls) {
      expect((await getRejection(collectValues(call$))).code).toBe('capability_disabled');
    }
    expect(server.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET']);
  });

  it('names the missing field of a response', async () => {
    const error = await getRejection(
      collectValues(setUpFixedResponse('{"id":1}').agent.createConversation()),
    );
    expect([error.code, error.message]).toEqual([
      'protocol_error',
      expect.stringContaining('conversationRef'),
    ]);
  });
});

describe('other servers', () => {
  it('reads event names, comments, several data lines, nulls and unknown types', async () => {
    const { agent } = setUpFixedResponse(
      ': hello\n\nevent: message:delta\ndata:{"delta":\ndata: "Hi"}\n\n' +
        'data: {"type":"future"}\n\n' +
        'event: message:complete\ndata: {"content":null,"usage":null,"files":null}\n\n',
    );
    const events$ = agent.streamMessage(TURN_INPUT);
    expect((await collectValues(events$))[1]).toEqual({ type: 'unknown', raw: { type: 'future' } });
    expect((await firstValueFrom(events$.pipe(collectAssistantMessage()))).message.content).toBe(
      'Hi',
    );
  });

  it('supports custom routes and frames', async () => {
    const { agent, server } = setUpFixedResponse(
      'data: ping\n\ndata: ["a","b"]\n\ndata: [DONE]\n\n',
      {
        routes: { turn: (thread) => ({ method: 'PUT', path: ['chat'], query: { thread } }) },
        mapFrame({ data }) {
          if (data === 'ping') return undefined;
          if (data === '[DONE]') return { type: 'message:complete' };
          return (parseJson(data) as string[]).map((delta) => ({ type: 'message:delta', delta }));
        },
      },
    );
    const { message } = await firstValueFrom(
      agent.streamMessage(TURN_INPUT).pipe(collectAssistantMessage()),
    );
    const [request] = server.requests;
    expect([message.content, request?.method, request?.url.href]).toEqual([
      'ab',
      'PUT',
      'http://localhost/api/chat?v=2&thread=c',
    ]);
  });
});
