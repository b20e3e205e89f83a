import { NEVER, Subject, firstValueFrom, map, timer, type Observable } from 'rxjs';
import type { Reply } from 'turnstream';
import { loadRecipe } from './load-recipe';
import { mockFetch } from './mock-fetch';

afterEach(() => jest.useRealTimers());

describe('type-ahead', () => {
  it('debounces queries, aborts the previous request and continues after an error', async () => {
    jest.useFakeTimers();
    const server = mockFetch(({ text }) => {
      if (text === 'slow') return NEVER;
      return text === 'bad' ? [{ type: 'fail', message: 'Overloaded.' }] : [text, ' today'];
    });
    const { suggestCompletions } = loadRecipe('Type-ahead') as {
      suggestCompletions: (query$: Observable<string>) => Observable<string>;
    };
    const query$ = new Subject<string>();
    const suggestions: string[] = [];
    suggestCompletions(query$).subscribe((suggestion) => suggestions.push(suggestion));

    query$.next('s');
    for (const query of ['slow', 'bad', 'weather']) {
      query$.next(query);
      await jest.advanceTimersByTimeAsync(1000);
    }

    expect(suggestions.at(-1)).toBe('weather today');
    expect(server.requests).toHaveLength(3);
    expect(server.openStreams).toBe(0);
  });
});

describe('a race between two agents', () => {
  function askFastest(): Promise<Reply> {
    const recipe = loadRecipe('A race between two agents') as {
      askFastest: (content: string) => Observable<Reply>;
    };
    return firstValueFrom(recipe.askFastest('Hi'));
  }

  it('emits the first reply and aborts the other request', async () => {
    const replies = [NEVER, timer(0).pipe(map(() => 'Second'))];
    const server = mockFetch(() => replies.shift() ?? []);
    expect((await askFastest()).text).toBe('Second');
    await firstValueFrom(timer(0));
    expect([server.requests.length, server.openStreams]).toEqual([2, 0]);
  });

  it('ignores an agent that fails first', async () => {
    mockFetch(() => timer(0).pipe(map(() => 'Slow'))).refuse(500);
    expect((await askFastest()).text).toBe('Slow');
  });

  it('fails if both agents do', async () => {
    mockFetch(() => []).refuse(500, { times: 2 });
    await expect(askFastest()).rejects.toThrow('Both agents failed.');
  });
});
