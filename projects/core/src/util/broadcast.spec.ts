import { take } from 'rxjs';
import { Broadcast } from './broadcast';

it('emits a value to those who had subscribed before it, also if one leaves or joins', () => {
  const values$ = new Broadcast<number>();
  const log: string[] = [];
  values$.pipe(take(1)).subscribe((value) => {
    log.push(`first ${value}`);
    values$.subscribe((next) => log.push(`third ${next}`));
  });
  values$.subscribe((value) => log.push(`second ${value}`));
  values$.next(1);
  values$.next(2);
  expect(log).toEqual(['first 1', 'second 1', 'second 2', 'third 2']);
});

it('completes current and later subscribers, and then emits nothing', () => {
  const values$ = new Broadcast<number>();
  const observer = { next: jest.fn(), complete: jest.fn() };
  values$.subscribe(observer);
  values$.complete();
  values$.subscribe(observer);
  values$.next(1);
  expect(observer.complete).toHaveBeenCalledTimes(2);
  expect(observer.next).not.toHaveBeenCalled();
});
