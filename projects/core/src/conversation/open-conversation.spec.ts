import { config, firstValueFrom, of, throwError, toArray, type Observable } from 'rxjs';
import { StreamError, openConversation, getToolCalls } from 'turnstream';
import { getRejection, summarizeMessages, waitUntil } from '../../test/helpers';
import { DONE, createTestAgent } from '../../test/test-agent';

function openChat(options = {}, overrides = {}) {
  const { agent, runs } = createTestAgent(overrides);
  const chat = openConversation(agent, options);
  const turns: unknown[] = [];
  chat.turns$.subscribe(({ status, text, error }) => turns.push([status, text, error?.code]));
  return { chat, runs, turns, getSummaries: () => summarizeMessages(chat.state.messages) };
}

const createInterruption = () => new StreamError('stream_interrupted', 'Interrupted.');

describe('send', () => {
  it('starts at once and sends once, however many listen', async () => {
    const { chat, runs, getSummaries } = openChat();
    const turn = chat.send('Hi');
    expect(getSummaries()).toEqual(['user sending: Hi']);
    const listeners = [turn, firstValueFrom(turn.reply$), turn];
    runs[0]!.emit('Hel', 'lo', DONE);
    expect((await Promise.all(listeners)).map(({ text }) => text)).toEqual([
      'Hello',
      'Hello',
      'Hello',
    ]);
    expect(runs).toHaveLength(1);
    expect(chat.state).toMatchObject({ busy: false, connection: 'idle', error: null });
  });

  it('iterates from the first event, and leaving the loop does not stop the turn', async () => {
    const { chat, runs } = openChat();
    const turn = chat.send('Hi');
    runs[0]!.emit('a', 'b');
    for await (const event of turn) {
      expect(event).toEqual({ type: 'text', delta: 'a' });
      break;
    }
    runs[0]!.emit('c', DONE);
    expect((await turn).text).toBe('abc');
  });

  it('ends an iteration with one error event instead of throwing', async () => {
    const { chat, runs } = openChat();
    const turn = chat.send('Hi');
    runs[0]!.emit('a', { type: 'error', message: 'No.' });
    const events = [];
    for await (const event of turn) events.push(event);
    expect(events).toMatchObject([
      { type: 'text' },
      { type: 'error', error: { code: 'agent_error', partial: { text: 'a' } } },
    ]);
  });

  it('reports a source that completes without settling as interrupted', async () => {
    const { chat, runs, getSummaries } = openChat();
    const turn = chat.send('Hi');
    runs[0]!.emit('Hel');
    runs[0]!.events$.complete();
    expect((await getRejection(turn)).code).toBe('stream_interrupted');
    expect(getSummaries()).toEqual(['user complete: Hi', 'assistant interrupted: Hel']);
    expect(chat.state).toMatchObject({ connection: 'error', error: { retryable: true } });
  });

  it('keeps the message delivered when its reply is replayed', () => {
    const { chat, runs, getSummaries } = openChat();
    chat.send('Hi');
    runs[0]!.emit('Hel', { type: 'restarted' }, 'Hello', DONE);
    expect(getSummaries()).toEqual(['user complete: Hi', 'assistant complete: Hello']);
  });

  it('cancels the client-side calls that a loaded reply ends with', () => {
    const call = { type: 'call', call: { id: 'c', name: 'x', status: 'queued' } };
    const { chat } = openChat(
      { messages: [{ role: 'user', content: 'Hi' }] },
      { load: () => of(call, DONE) },
    );
    expect([getToolCalls(chat.state.messages)[0]!.status, chat.state.busy]).toEqual([
      'cancelled',
      false,
    ]);
  });

  it('sends the starting history, and partial text, with the next turn', () => {
    const { chat, runs } = openChat({ messages: [{ role: 'assistant', content: 'Welcome' }] });
    chat.send('A');
    runs[0]!.emit('Hel');
    runs[0]!.events$.error(createInterruption());
    chat.send('B');
    expect(summarizeMessages(runs[1]!.request.messages)).toEqual([
      'assistant complete: Welcome',
      'user complete: A',
      'assistant interrupted: Hel',
      'user sending: B',
    ]);
    expect(chat.state.error).toBeNull();
  });

  it('leaves a message that never arrived out of the history', () => {
    const { chat, runs, getSummaries } = openChat();
    chat.send('A');
    runs[0]!.events$.error(new StreamError('network_error', 'Offline.'));
    chat.send('A');
    expect(summarizeMessages(runs[1]!.request.messages)).toEqual(['user sending: A']);
    expect(getSummaries()).toEqual(['user failed: A', 'user sending: A']);
  });

  it('puts files in a client history, and refuses them where the agent takes none', async () => {
    const files = [new File(['hi'], 'a.txt', { type: 'text/plain' })];
    const refusing = openChat();
    expect((await getRejection(refusing.chat.send({ text: 'See', files }))).code).toBe(
      'capability_disabled',
    );
    expect(refusing.getSummaries()).toEqual(['user failed: See']);

    const { chat, runs } = openChat({}, { capabilities: { files: true } });
    chat.send({ text: 'See', files });
    await waitUntil(chat.state$, () => chat.state.connection === 'connecting');
    expect(runs[0]!.request.messages[0]!.parts[1]).toMatchObject({
      name: 'a.txt',
      url: 'data:text/plain;base64,aGk=',
    });
  });

  it('rejects bad input, an aborted signal and a closed conversation without changing the state', async () => {
    const { chat, runs, getSummaries } = openChat();
    expect((await getRejection(chat.send(42 as never))).code).toBe('invalid_request');
    expect((await getRejection(chat.send('Hi', { signal: AbortSignal.abort() }))).code).toBe(
      'aborted',
    );
    chat.close();
    expect((await getRejection(chat.send('Hi'))).message).toContain('closed');
    expect([runs, getSummaries()]).toEqual([[], []]);
  });
});

describe('state$', () => {
  it('emits once for a burst, and keeps the identity of what did not change', async () => {
    const { chat, runs } = openChat();
    chat.send('Hi');
    runs[0]!.emit({ type: 'call', call: { id: 'c', name: 'look', status: 'success' } }, 'a');
    const states: (typeof chat.state)[] = [];
    chat.state$.subscribe((state) => states.push(state));
    runs[0]!.emit('b', 'c');
    await Promise.resolve();
    const [before, after] = states.map(({ messages }) => messages);
    expect(states.map(({ messages }) => summarizeMessages(messages)[1])).toEqual([
      'assistant streaming: a',
      'assistant streaming: abc',
    ]);
    expect(after![0]).toBe(before![0]);
    expect(after![1]!.parts[0]).toBe(before![1]!.parts[0]);
  });

  it('is not affected by a subscriber that throws', async () => {
    const reported = new Promise((resolve) => (config.onUnhandledError = resolve));
    const { chat, runs } = openChat();
    const turn = chat.send('Hi');
    chat.events$.subscribe(() => {
      throw new Error('Listener');
    });
    runs[0]!.emit(DONE);
    await expect(turn).resolves.toMatchObject({ text: '' });
    expect(await reported).toMatchObject({ message: 'Listener' });
    config.onUnhandledError = null;
  });

  it('completes with the other streams on close', async () => {
    const { chat, runs } = openChat();
    const ends = [chat.state$, chat.events$, chat.turns$].map((stream: Observable<unknown>) =>
      firstValueFrom(stream.pipe(toArray())),
    );
    const turn = chat.send('Hi');
    chat.close();
    await Promise.all(ends);
    expect((await getRejection(turn)).code).toBe('aborted');
    expect([runs[0]!.isOpen, chat.state.connection, chat.state.busy]).toEqual([
      false,
      'closed',
      false,
    ]);
  });
});

describe('the queue', () => {
  it('runs one turn at a time, and shows the next as queued below the reply', async () => {
    const { chat, runs, getSummaries } = openChat();
    chat.send('A');
    const second = chat.send('B', { tone: 'dry' });
    runs[0]!.emit('a');
    expect(getSummaries()).toEqual([
      'user complete: A',
      'assistant streaming: a',
      'user queued: B',
    ]);
    expect(runs).toHaveLength(1);
    runs[0]!.emit(DONE);
    expect(chat.state.busy).toBe(true);
    expect(runs[1]!.request.options).toEqual({ tone: 'dry' });
    runs[1]!.emit('b', DONE);
    expect((await second).text).toBe('b');
  });

  it('fails the queued turns with the running one, and retry sends them all in order', async () => {
    const { chat, runs, getSummaries, turns } = openChat();
    chat.send('A');
    const second = chat.send('B', { tone: 'dry' });
    runs[0]!.emit('par');
    runs[0]!.events$.error(createInterruption());
    expect((await getRejection(second)).code).toBe('stream_interrupted');
    expect(getSummaries()).toEqual([
      'user complete: A',
      'assistant interrupted: par',
      'user failed: B',
    ]);
    expect(turns).toHaveLength(2);

    chat.retry();
    expect(summarizeMessages(runs[1]!.request.messages)).toEqual(['user complete: A']);
    expect(getSummaries()).toEqual([
      'user complete: A',
      'assistant interrupted: par',
      'user queued: B',
    ]);
    runs[1]!.emit('a', DONE);
    runs[2]!.emit('b', DONE);
    expect(runs[2]!.request.options).toEqual({ tone: 'dry' });
    expect(getSummaries()).toEqual([
      'user complete: A',
      'assistant complete: a',
      'user complete: B',
      'assistant complete: b',
    ]);
  });

  it("rejects with busy under 'reject'", async () => {
    const { chat, getSummaries } = openChat({ whenBusy: 'reject' });
    chat.send('A');
    expect((await getRejection(chat.send('B'))).code).toBe('busy');
    expect(getSummaries()).toEqual(['user sending: A']);
  });

  it("stops the running turn under 'interrupt'", () => {
    const { chat, runs, getSummaries } = openChat({ whenBusy: 'interrupt' });
    chat.send('A');
    runs[0]!.emit('a');
    chat.send('B');
    expect(getSummaries()).toEqual(['user complete: A', 'assistant stopped: a', 'user sending: B']);
    expect(runs.map(({ isOpen: open }) => open)).toEqual([false, true]);
  });

  it('lets a signal stop its own turn alone', async () => {
    const { chat, runs, getSummaries } = openChat();
    const controller = new AbortController();
    chat.send('A');
    runs[0]!.emit('a');
    const second = chat.send('B', { signal: controller.signal });
    chat.send('C');
    controller.abort();
    expect((await getRejection(second)).code).toBe('aborted');
    runs[0]!.emit(DONE);
    expect(summarizeMessages(runs[1]!.request.messages)).toEqual([
      'user complete: A',
      'assistant complete: a',
      'user sending: C',
    ]);
    expect(getSummaries()[2]).toBe('user stopped: B');
  });

  it('stops a turn on the server at its signal, unless it is still queued', async () => {
    const stop = jest.fn(() => of(0));
    const { chat, runs } = openChat({}, { stop });
    const [running, queued] = [new AbortController(), new AbortController()];
    chat.send('A', { signal: running.signal });
    runs[0]!.emit('a');
    chat.send('B', { signal: queued.signal });
    chat.send('C');
    queued.abort();
    expect(stop).not.toHaveBeenCalled();
    running.abort();
    await waitUntil(chat.state$, () => runs.length === 2);
    expect(stop).toHaveBeenCalledTimes(1);
    expect(runs.map(({ isOpen }) => isOpen)).toEqual([false, true]);
  });
});

describe('stop and reset', () => {
  it('stops every turn, keeps their text, closes requests and gives each call a result', async () => {
    const stop = jest.fn(() => of(0));
    const { chat, runs, getSummaries, turns } = openChat({}, { stop });
    chat.send('A');
    chat.send('B');
    runs[0]!.emit(
      'a',
      { type: 'call', call: { id: '1', name: 'x', status: 'running' } },
      { type: 'call', call: { id: '2', name: 'y', status: 'awaiting-confirmation' } },
      { type: 'ask', request: { id: 'r', kind: 'approval', toolCallId: '2' } },
    );
    await chat.stop();
    expect(getSummaries()).toEqual(['user complete: A', 'assistant stopped: a', 'user stopped: B']);
    expect(getToolCalls(chat.state.messages).map(({ status }) => status)).toEqual([
      'cancelled',
      'cancelled',
    ]);
    expect(chat.state).toMatchObject({ busy: false, error: null, requests: [] });
    expect(turns).toEqual([
      ['stopped', 'a', undefined],
      ['stopped', '', undefined],
    ]);
    expect([runs.length, runs[0]!.isOpen, stop.mock.calls.length]).toEqual([1, false, 1]);
  });

  it('may be stopped from its own event stream', () => {
    const { chat, runs, getSummaries } = openChat();
    chat.events$.subscribe(() => void chat.stop());
    chat.send('A');
    runs[0]!.emit('a', 'b');
    expect(getSummaries()).toEqual(['user complete: A', 'assistant stopped: a']);
  });

  it('discards a running reply and the starting history on reset, and keeps its listeners', () => {
    const { chat, runs, getSummaries, turns } = openChat({
      messages: [{ role: 'user', content: 'Old' }],
    });
    let latest = chat.state;
    chat.state$.subscribe((state) => (latest = state));
    chat.send('A');
    chat.reset();
    runs[0]!.emit('late', DONE);
    expect([getSummaries(), latest.messages]).toEqual([[], []]);
    chat.send('B');
    runs[1]!.emit('b', DONE);
    expect(turns).toEqual([
      ['stopped', '', undefined],
      ['complete', 'b', undefined],
    ]);
  });

  it('does not stop a turn from its own last event', () => {
    const { chat, runs, turns } = openChat();
    chat.events$.subscribe(({ type }) => type === 'done' && void chat.stop());
    chat.send('A');
    runs[0]!.emit('a', DONE);
    expect(turns).toEqual([['complete', 'a', undefined]]);
  });

  it("gives a listener's send during a reset to the new history", () => {
    const { chat, getSummaries } = openChat();
    chat.turns$.subscribe(() => chat.send('B'));
    chat.send('A');
    chat.reset();
    expect(getSummaries()).toEqual(['user sending: B']);
  });

  it('moves a server history to a new id', () => {
    const { chat } = openChat({ id: 'one' }, { history: 'server' });
    chat.reset();
    expect(chat.state.id).toMatch(/^[0-9a-f]{24}$/);
  });
});

describe('retry', () => {
  it('keeps the earlier text if the retry gets no response', async () => {
    const { chat, runs, getSummaries } = openChat();
    chat.send('A');
    runs[0]!.emit('par');
    runs[0]!.events$.error(createInterruption());
    const retried = chat.retry();
    runs[1]!.events$.error(new StreamError('network_error', 'Offline.'));
    expect((await getRejection(retried)).code).toBe('network_error');
    expect(getSummaries()).toEqual(['user complete: A', 'assistant interrupted: par']);
    chat.retry();
    runs[2]!.emit('whole', DONE);
    expect(getSummaries()).toEqual(['user complete: A', 'assistant complete: whole']);
  });

  it('keeps a finished tool, so that it does not run again', async () => {
    const { chat, runs } = openChat();
    chat.send('A');
    runs[0]!.emit(
      'Paying. ',
      { type: 'call', call: { id: '1', name: 'pay', status: 'success' } },
      'Pai',
    );
    runs[0]!.events$.error(createInterruption());
    const retried = chat.retry();
    expect(runs[1]!.request.messages[1]!.parts.map(({ type }) => type)).toEqual(['text', 'tool']);
    runs[1]!.emit('Paid.', DONE);
    expect((await retried)!.text).toBe('Paying. Paid.');
  });

  it('retries a turn that failed before the conversation was opened', () => {
    const first = openChat();
    first.chat.send('A');
    first.runs[0]!.emit('par');
    const { chat, runs, getSummaries } = openChat({
      state: JSON.parse(JSON.stringify(first.chat.state)),
    });
    expect(getSummaries()).toEqual(['user complete: A', 'assistant interrupted: par']);
    chat.retry();
    runs[0]!.emit('a', DONE);
    expect(getSummaries()).toEqual(['user complete: A', 'assistant complete: a']);
    expect(chat.retry()).toBeUndefined();
  });

  it('reuses the key on a server history while delivery is unknown, and otherwise sends a new message', () => {
    const { chat, runs, getSummaries } = openChat({}, { history: 'server', replaysByKey: true });
    chat.send('A');
    runs[0]!.events$.error(new StreamError('network_error', 'Offline.'));
    chat.retry();
    runs[1]!.emit('par');
    runs[1]!.events$.error(createInterruption());
    chat.retry();
    runs[2]!.emit('part', { type: 'error', message: 'No.' });
    chat.retry();
    const [first, ...later] = runs.map(({ request }) => request.idempotencyKey);
    expect(later.map((key) => key === first)).toEqual([true, true, false]);
    expect(getSummaries()).toEqual([
      'user complete: A',
      'assistant failed: part',
      'user sending: A',
    ]);
  });

  it('loads again after a failed load', () => {
    const load = jest
      .fn()
      .mockReturnValueOnce(throwError(createInterruption))
      .mockReturnValue(of());
    const { chat } = openChat({}, { history: 'server', load });
    expect(chat.state).toMatchObject({
      connection: 'error',
      error: { code: 'stream_interrupted' },
    });
    chat.retry();
    expect(chat.state).toMatchObject({ connection: 'idle', error: null });
  });
});

describe('a turn that waits for the user', () => {
  function requestApproval(options = {}) {
    const opened = openChat(options);
    const turn = opened.chat.send('Delete it');
    opened.runs[0]!.emit(
      'Sure. ',
      { type: 'call', call: { id: 'c', name: 'delete', status: 'awaiting-confirmation' } },
      { type: 'ask', request: { id: 'r', kind: 'approval', toolCallId: 'c' } },
      DONE,
    );
    return { ...opened, turn };
  }

  it('spans the approval and a second request', async () => {
    const { chat, runs, turn, turns, getSummaries } = requestApproval();
    expect(chat.state).toMatchObject({ busy: true, requests: [{ id: 'r' }] });
    expect([getSummaries()[1], turns]).toEqual(['assistant streaming: Sure. ', []]);

    expect(
      await Promise.all([
        chat.respond('r', { approved: true }),
        chat.respond('r', { approved: true }),
      ]),
    ).toEqual([true, false]);
    expect(runs).toHaveLength(2);
    expect(runs[1]!.request.answers).toMatchObject([
      { request: { id: 'r' }, answer: { approved: true } },
    ]);
    runs[1]!.emit(
      { type: 'call', call: { id: 'c', name: 'delete', status: 'success' } },
      'Gone.',
      DONE,
    );
    expect((await turn).text).toBe('Sure. Gone.');
    expect([turns, runs.length]).toEqual([[['complete', 'Sure. Gone.', undefined]], 2]);
  });

  it('queues text that is sent meanwhile, which approves nothing', () => {
    const { chat, runs, getSummaries } = requestApproval();
    chat.send('Yes');
    expect([runs.length, chat.state.requests.length, getSummaries()[2]]).toEqual([
      1,
      1,
      'user queued: Yes',
    ]);
  });

  it('keeps the request open after an invalid answer', async () => {
    const { chat, runs } = requestApproval();
    expect(await chat.respond('r', { approved: 'no' })).toBe(false);
    expect([runs.length, chat.state.requests[0]!.error?.code]).toEqual([1, 'invalid_request']);
  });

  it('sends the answer again when the second request is retried', async () => {
    const { chat, runs } = requestApproval();
    await chat.respond('r', { approved: false });
    runs[1]!.events$.error(new StreamError('network_error', 'Offline.'));
    chat.retry();
    expect(runs[2]!.request.answers).toHaveLength(1);
    expect(getToolCalls(runs[2]!.request.messages)).toMatchObject([
      { status: 'cancelled', approval: { approved: false } },
    ]);
  });

  it('continues in a conversation that is opened from its state', async () => {
    const { chat, runs, turns } = openChat({ state: requestApproval().chat.state });
    await chat.respond('r', { approved: true });
    runs[0]!.emit('Gone.', DONE);
    expect(turns).toEqual([['complete', 'Sure. Gone.', undefined]]);
  });
});

describe('rewriting a client history', () => {
  const messages = ['A', 'a', 'B', 'b'].map((content, n) => ({
    id: content,
    role: n % 2 ? 'assistant' : 'user',
    content,
  }));

  it('regenerates a reply, and deactivates what followed it', () => {
    const { chat, runs, getSummaries } = openChat({ messages });
    chat.regenerate('a');
    expect(runs[0]!.request).toMatchObject({ regenerate: true, messages: [{ id: 'A' }] });
    runs[0]!.emit('new', DONE);
    expect(getSummaries()).toEqual(['user complete: A', 'assistant complete: new']);
  });

  it('keeps the earlier reply when the agent fails before it writes a new one', () => {
    const { chat, runs, getSummaries } = openChat({ messages });
    const before = getSummaries();
    chat.regenerate();
    runs[0]!.emit({ type: 'error', message: 'No.' });
    expect([getSummaries(), chat.state.error?.code]).toEqual([before, 'agent_error']);
    chat.retry();
    runs[1]!.emit('new', DONE);
    expect(getSummaries().slice(2)).toEqual(['user complete: B', 'assistant complete: new']);
  });

  it('edits a message and sends it again', () => {
    const { chat, runs } = openChat({ messages });
    chat.edit('B', 'C');
    expect(summarizeMessages(runs[0]!.request.messages)).toEqual([
      'user complete: A',
      'assistant complete: a',
      'user sending: C',
    ]);
  });

  it('refuses an unknown message, a busy conversation and a server history', async () => {
    const { chat } = openChat({ messages });
    expect((await getRejection(chat.edit('nope', 'C'))).code).toBe('not_found');
    chat.send('D');
    expect((await getRejection(chat.regenerate())).code).toBe('busy');
    expect(
      (await getRejection(openChat({ messages }, { history: 'server' }).chat.regenerate())).code,
    ).toBe('capability_disabled');
  });
});
