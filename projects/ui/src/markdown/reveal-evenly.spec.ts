import { Subject } from 'rxjs';
import { revealEvenly } from './reveal-evenly';

function reveal() {
  const text$ = new Subject<string>();
  const lengths: number[] = [];
  text$.pipe(revealEvenly()).subscribe((length) => lengths.push(length));
  const after = (ms: number, text?: string) => {
    jest.advanceTimersByTime(ms);
    if (text !== undefined) text$.next(text);
    return lengths.at(-1);
  };
  return { after, lengths };
}

// Fake frames come every 16 ms.
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it('shows the first text, and a steady stream, at once', () => {
  const { after } = reveal();
  expect([after(0, 'ab'), after(20, 'abc'), after(20, 'abcd')]).toEqual([2, 3, 4]);
  expect(jest.getTimerCount()).toBe(0);
});

it('spreads a burst over the time until the next, also one that came in two reads', () => {
  const { after } = reveal();
  after(0, '');
  after(960, 'x'.repeat(50));
  after(0, 'x'.repeat(100));
  expect([after(240), after(240), after(480)]).toEqual([25, 50, 100]);
  expect(jest.getTimerCount()).toBe(0);
});

it('lags by a second at most after a long silence', () => {
  const { after } = reveal();
  after(0, '');
  after(60_000, 'x'.repeat(100));
  expect(after(1016)).toBe(100);
});

it('reveals whole graphemes only', () => {
  const family = '👩‍👩‍👧';
  const { after, lengths } = reveal();
  after(0, '');
  after(1000, `${family.repeat(3)}\ud83d`);
  after(1016);
  expect(lengths).toEqual([0, 1, 2, 3].map((count) => count * family.length));
});
