import { AGENTS } from '../protocols';
import { advanceTime, setUp, sendTexts } from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('listeners', () => {
  it.each(Object.keys(AGENTS))(
    '%s: accepts a send from turns$ and a stop from events$',
    async (protocol) => {
      const chat = await setUp(protocol).openPage();
      const statuses: string[] = [];
      chat.turns$.subscribe(({ status }) => {
        if (statuses.push(status) < 3) void chat.send(`T${statuses.length}`);
      });
      const subscription = chat.events$.subscribe(() => {
        subscription.unsubscribe();
        void chat.stop();
      });
      await sendTexts(chat, 'A');
      await advanceTime(6000);
      expect([statuses.length, statuses.at(-1), chat.state.busy]).toEqual([3, 'complete', false]);
    },
  );
});
