import type { Type, WritableSignal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { ReplaySubject, first, firstValueFrom, interval, timeout } from 'rxjs';
import { loadRecipe } from './load-recipe';
import { mockFetch } from './mock-fetch';

it('fills in the form as the JSON streams, and shows why it is truncated', async () => {
  const deltas$ = new ReplaySubject<string>();
  mockFetch(() => deltas$);
  const { ContactForm } = loadRecipe('A form that fills in') as {
    ContactForm: Type<{ note: WritableSignal<string> }>;
  };
  const fixture = TestBed.createComponent(ContactForm);
  const element = fixture.nativeElement as HTMLElement;
  const getValues = () => Array.from(element.querySelectorAll('input'), ({ value }) => value);
  const waitUntil = (predicate: () => unknown) =>
    firstValueFrom(
      interval(1).pipe(
        first(() => !!predicate()),
        timeout(10_000),
      ),
    );

  fixture.componentInstance.note.set('Ada lives in London.');
  deltas$.next('{"name":"Ad');
  await waitUntil(() => getValues()[0]);
  expect(getValues()).toEqual(['Ad', '']);

  deltas$.next('a","city":"London"');
  await waitUntil(() => getValues()[1]);
  expect(getValues()).toEqual(['Ada', 'London']);

  deltas$.complete();
  await waitUntil(() => element.textContent.trim());
  expect(element.textContent).toContain('truncated at $.city');
});
