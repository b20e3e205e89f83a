import { TestBed } from '@angular/core/testing';
import { firstValueFrom, of, throwError } from 'rxjs';
import { StreamError, openConversation, persist } from 'turnstream';
import { injectConversationList, type ConversationListStoreOptions } from 'turnstream/angular';
import { ndjson } from 'turnstream/ndjson';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent } from 'turnstream/testing';
import { TsConversationList } from 'turnstream/ui';
import { render, waitUntil } from '../../test/render';

function renderList(options: ConversationListStoreOptions, inputs: object = {}) {
  const list = TestBed.runInInjectionContext(() => injectConversationList(options));
  const screen = render(TsConversationList, { list, ...inputs });
  const { componentInstance } = screen.fixture;
  const events: string[] = [];
  componentInstance.selected.subscribe((id) => events.push(`selected ${id}`));
  componentInstance.deleted.subscribe((id) => events.push(`deleted ${id}`));
  const expectTitles = (expected: readonly string[]) =>
    waitUntil(() =>
      expect(screen.queryAll('li').map(({ textContent }) => textContent.trim())).toEqual(expected),
    );
  return { screen, events, expectTitles };
}

/** Stores one conversation for each title, newest first, with its index as the id. */
async function storeConversations(...titles: string[]) {
  const agent = ndjson({ endpoint: '/ndjson', fetch: scriptedAgent() });
  const storage = persist(localStorage);
  for (const [index, title] of [...titles.entries()].reverse()) {
    const chat = openConversation(agent, { id: `${index}`, storage });
    await chat.send(title);
    chat.close();
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
  return { agent, storage };
}

afterEach(() => localStorage.clear());

it('shows the loading state, and then the empty state', async () => {
  const fetch = scriptedAgent();
  const { screen } = renderList({ agent: runtime({ endpoint: '/runtime', fetch }) });
  expect(screen.query('[role=status]').textContent).toBe('Loading conversations…');
  await waitUntil(() =>
    expect(screen.query('[role=status]').textContent).toBe('No conversations yet'),
  );
});

it('shows titles as text, marks the current item, and focuses the next page', async () => {
  const options = { ...(await storeConversations('<b>a</b>', 'b', 'c')), pageSize: 2 };
  const { screen, events, expectTitles } = renderList(options, { currentId: '1' });
  await expectTitles(['<b>a</b>', 'b']);
  expect(screen.query('[aria-current=true]')).toBe(screen.findButton('b'));
  screen.click('Show more');
  await expectTitles(['<b>a</b>', 'b', 'c']);
  await waitUntil(() => expect(screen.findButton('c')).toBe(document.activeElement));
  expect(screen.findButton('Show more')).toBeUndefined();
  screen.click('c');
  expect(events).toEqual(['selected 2']);
});

it('renames a conversation, and returns focus after Save and after Escape', async () => {
  const { screen, expectTitles } = renderList(await storeConversations('a'));
  await expectTitles(['a']);
  screen.click('Rename a');
  expect(screen.query('input')).toBe(document.activeElement);
  screen.query<HTMLInputElement>('input').value = 'renamed';
  screen.click('Save');
  await expectTitles(['renamed']);
  expect(screen.findButton('Rename renamed')).toBe(document.activeElement);

  screen.click('Rename renamed');
  screen.query<HTMLInputElement>('input').value = 'discarded';
  screen
    .query('input')
    .dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape', bubbles: true }));
  expect(screen.findButton('Rename renamed')).toBe(document.activeElement);
});

it('deletes a conversation only after a confirmation, and focuses the next one', async () => {
  const { screen, events, expectTitles } = renderList(await storeConversations('a', 'b'));
  await expectTitles(['a', 'b']);
  screen.click('Delete a');
  expect(screen.findButton('Cancel')).toBe(document.activeElement);
  screen.findButton('Delete')!.dispatchEvent(new MouseEvent('click', { detail: 2 }));
  screen.click('Cancel');
  await expectTitles(['a', 'b']);
  screen.click('Delete a');
  screen.click('Delete');
  await expectTitles(['b']);
  await waitUntil(() => expect(screen.findButton('b')).toBe(document.activeElement));
  expect(events).toEqual(['deleted 0']);
});

it('renders links with getUrl, and leaves a modified click to the browser', async () => {
  const getUrl = (id: string) => `#${id}`;
  const { screen, events, expectTitles } = renderList(await storeConversations('a'), { getUrl });
  await expectTitles(['a']);
  const link = screen.query('a[href="#0"]');
  const isDefaultAllowed = [true, false].map((ctrlKey) =>
    link.dispatchEvent(new MouseEvent('click', { ctrlKey, cancelable: true })),
  );
  expect([isDefaultAllowed, events]).toEqual([[true, false], ['selected 0']]);
});

it("retries after a server's error, and offers no rename or delete without a storage", async () => {
  const list = jest
    .fn()
    .mockReturnValueOnce(throwError(() => new StreamError('unauthorized', 'Sign in again.')))
    .mockReturnValue(of({ items: [{ id: 'a', title: '', updatedAt: 0 }] }));
  const agent = runtime({ endpoint: '/runtime', fetch: scriptedAgent() });
  const { screen } = renderList({ agent: { ...agent, definition: { ...agent.definition, list } } });
  await waitUntil(() => expect(screen.query('[role=alert]').textContent).toBe('Sign in again.'));
  expect(screen.query('[role=status]').textContent).toBe('');
  screen.click('Retry');
  await waitUntil(() =>
    expect(screen.queryAll('li button')).toEqual([screen.findButton('Untitled')]),
  );
  expect(screen.query('[role=alert]').textContent).toBe('');
});

it('offers no deletion where the server cannot delete', async () => {
  const agent = runtime({ endpoint: '/runtime', fetch: scriptedAgent() });
  await firstValueFrom(agent.createConversation({ title: 'a' }));
  const { screen } = renderList({ agent, storage: persist(localStorage) });
  await waitUntil(() => expect(screen.queryAll('li button')).toHaveLength(2));
  expect(screen.findButton('Rename a')).toBeDefined();
  expect(screen.findButton('Delete a')).toBeUndefined();
});
