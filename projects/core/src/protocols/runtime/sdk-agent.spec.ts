import { firstValueFrom, lastValueFrom } from 'rxjs';
import { openConversation, type StreamError } from 'turnstream';
import { getRejection, summarizeMessages, waitUntil } from '../../../test/helpers';
import { collectAssistantMessage, fromRuntimeStream, runtimeFromSdk } from './index';

const PARTIAL_DELTA = { type: 'message:delta', delta: 'Hel' };

describe('fromRuntimeStream', () => {
  it.each([
    ['stream_interrupted', 'ends early', undefined],
    ['stream_interrupted', 'throws an error without a code', new TypeError('terminated')],
    ['aborted', 'is aborted', Object.assign(new Error('Stop'), { code: 'aborted' })],
    [
      'agent_error',
      'throws an error with its own code',
      Object.assign(new Error('No'), { code: 'quota' }),
    ],
  ])('fails with %s, keeping the text, when the SDK %s', async (code, _, thrown) => {
    const events$ = fromRuntimeStream(async function* () {
      yield PARTIAL_DELTA;
      if (thrown) throw thrown;
    });
    const error = await getRejection(lastValueFrom(events$.pipe(collectAssistantMessage())));
    expect([error.code, error.partial?.text]).toEqual([code, 'Hel']);
  });

  it('starts on subscription, and aborts on teardown', async () => {
    const signals: AbortSignal[] = [];
    const events$ = fromRuntimeStream(async function* (signal) {
      signals.push(signal);
      yield PARTIAL_DELTA;
      await new Promise(() => undefined);
    });
    expect(signals).toEqual([]);
    await firstValueFrom(events$);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  });
});

describe('runtimeFromSdk', () => {
  it.each([
    [{ capabilities: { interactions: true } }, ['f']],
    [{}, ['f']],
    [{ capabilities: { files: false } }, 'capability_disabled'],
  ])('with uploadFile and the policy %j, sending a file gives %j', async (policy, expected) => {
    let sentRefs: unknown;
    const agent = runtimeFromSdk({
      getPolicy: async () => policy,
      createConversation: async () => ({ conversationRef: 'c' }),
      getConversationMessages: async () => ({ messages: [] }),
      uploadFile: async () => ({ fileRef: 'f' }),
      async *streamMessage({ fileRefs }) {
        sentRefs = fileRefs;
        yield { type: 'message:complete', content: 'Read.' };
      },
    });
    const turn = openConversation(agent).send({ text: 'Hi', files: [new File(['a'], 'a.txt')] });
    expect(
      await turn.then(
        () => sentRefs,
        (error: StreamError) => error.code,
      ),
    ).toEqual(expected);
  });

  it('runs a conversation with a question, and names a method that is missing', async () => {
    const { promise: answer, resolve: resolveAnswer } = Promise.withResolvers<unknown>();
    async function* generateTurnEvents() {
      yield { type: 'interaction:requested', interaction: { interactionRef: 'i' } };
      const content = await answer;
      yield { type: 'interaction:resolved', interactionRef: 'i' };
      yield { type: 'message:complete', content };
    }
    const agent = runtimeFromSdk({
      createConversation: async () => ({ conversationRef: 'c' }),
      getConversationMessages: async () => ({ messages: [] }),
      streamMessage: async () => generateTurnEvents(),
      respondToInteraction: async ({ response }) => resolveAnswer(response['city']),
    });
    const chat = openConversation(agent);
    const reply = chat.send('Where?');
    await waitUntil(chat.state$, ({ requests }) => requests.length);
    await chat.respond('i', { city: 'Oslo' });
    await reply;
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Where?',
      'assistant complete: Oslo',
    ]);
    expect(chat.state).toMatchObject({ id: 'c', capabilities: { answers: true, files: false } });
    const error = await getRejection(firstValueFrom(agent.listConversations()));
    expect(error.message).toContain('sdk.listConversations()');
    chat.close();
  });
});
