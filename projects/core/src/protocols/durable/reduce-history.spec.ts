import { initialState } from '../../agent/initial-state';
import { Reducer } from '../../state/reducer';
import { durable, type DurableMessage, type Settlement } from './index';
import { reduce } from './reduce';
import { getTurnReply } from './turn-result';

const createMessage = (id: string, submissionId: string): DurableMessage => ({
  id,
  role: id.startsWith('user') ? 'user' : 'assistant',
  parts: [],
  submissionId,
});

function loadSnapshot(messages: DurableMessage[], settlements: Settlement[]) {
  const draft = new Reducer(initialState(durable({ endpoint: '/' })));
  const snapshot = { conversationId: 'c', offset: '1', before: 'cursor', messages, settlements };
  reduce({ type: 'snapshot', snapshot }, draft);
  const loadPage = (...pageMessages: DurableMessage[]) => {
    const page = { conversationId: 'c', messages: pageMessages };
    reduce({ type: 'page', cursor: 'cursor', page }, draft);
  };
  return { draft, loadPage };
}

/** Loads `turnCount` turns, and counts the property reads of their messages and settlements. */
function loadCountedTurns(turnCount: number) {
  const counter = { readCount: 0 };
  const countReads = <Target extends object>(target: Target): Target =>
    new Proxy(target, { get: (_, key) => (counter.readCount++, Reflect.get(target, key)) });
  const ids = Array.from({ length: turnCount }, (_, index) => `${index}`);
  const { draft, loadPage } = loadSnapshot(
    ids.flatMap((id) => [createMessage(`user${id}`, id), createMessage(`reply${id}`, id)]),
    ids.map((submissionId) => countReads({ submissionId, outcome: 'completed' as const })),
  );
  draft.transcript.replace(draft.messages.map(countReads));
  counter.readCount = 0;
  return { draft, loadPage, counter };
}

it('reads no more of a long history than of a short one to prepend a page', () => {
  const [shortCount, longCount] = [10, 100].map((turnCount) => {
    const { draft, loadPage, counter } = loadCountedTurns(turnCount);
    loadPage(createMessage('userOld', 'old'));
    expect(draft.messages).toHaveLength(turnCount * 2 + 1);
    return counter.readCount;
  });
  expect(longCount).toBe(shortCount);
});

it('reads no more of a long history than of a short one to find the last reply', () => {
  const [shortCount, longCount] = [10, 100].map((turnCount) => {
    const { draft, counter } = loadCountedTurns(turnCount);
    expect(getTurnReply(draft, `user${turnCount - 1}`)).toHaveLength(1);
    return counter.readCount;
  });
  expect(longCount).toBe(shortCount);
});

it("sets a failed turn's status only on its reply, if a page ends before that reply", () => {
  const { draft, loadPage } = loadSnapshot(
    [createMessage('user2', 'b'), createMessage('reply1', 'a'), createMessage('reply2', 'b')],
    ['a', 'b'].map((submissionId) => ({ submissionId, outcome: 'failed' })),
  );
  loadPage(createMessage('user1', 'a'));
  expect(draft.messages.map(({ status }) => status)).toEqual([
    'complete',
    'complete',
    'failed',
    'failed',
  ]);
});

it('adds a message once if a page repeats it', () => {
  const [older, loaded] = [createMessage('user1', 'a'), createMessage('user2', 'b')];
  const { draft, loadPage } = loadSnapshot([loaded], []);
  loadPage(older, older, loaded);
  expect(draft.messages.map(({ id }) => id)).toEqual(['user1', 'user2']);
});
