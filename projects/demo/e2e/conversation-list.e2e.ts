import { expect, type Locator, type Page } from '@playwright/test';
import { firstValueFrom } from 'rxjs';
import { openConversation, persist } from 'turnstream';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent } from 'turnstream/testing';
import { ChatDriver } from './chat-driver.ts';
import { expectAccessible, test } from './fixtures.ts';

const getLinks = (page: Page): Locator =>
  page.getByRole('navigation', { name: 'Conversations' }).getByRole('link');

/** Gives the page its own server without delays, whose list no other test adds to. */
async function routeToPrivateServer(page: Page, protocol: string): Promise<void> {
  const server = scriptedAgent();
  await page.route(new RegExp(`/api/agents/${protocol}`), async (route, request) => {
    const init = { method: request.method(), headers: request.headers(), body: request.postData() };
    const response = await server(new Request(request.url(), init));
    const { status, headers } = response;
    await route.fulfill({
      status,
      headers: Object.fromEntries(headers),
      body: await response.text(),
    });
  });
}

async function createConversation(chat: ChatDriver, text: string): Promise<void> {
  await chat.page.getByRole('link', { name: 'New', exact: true }).click();
  await expect(chat.replies).toHaveCount(0);
  await chat.send(text);
  await chat.waitForCompletion();
  await expect(getLinks(chat.page).first()).toHaveText(text);
}

for (const [protocol, source] of [
  ['ndjson', 'the storage'],
  ['runtime', 'the server'],
] as const) {
  test(`all of 22 conversations listed by ${source} can be reached`, async ({ page, chat }) => {
    const titles = Array.from({ length: 22 }, (_, index) => `Topic ${index + 1}`);
    await routeToPrivateServer(page, protocol);
    await chat.open(protocol);
    for (const title of titles) await createConversation(chat, title);
    await page.reload();
    await expect(getLinks(page)).toHaveCount(20);
    await expectAccessible(page);

    await chat.getButton('Show more').press('Enter');
    await expect(getLinks(page)).toHaveText(titles.toReversed());
    await expect(chat.getButton('Show more')).toBeHidden();
    await expect(getLinks(page).nth(20)).toBeFocused();
    await getLinks(page).last().click();
    await expect(chat.reply).toHaveText('You said: Topic 1');
    await expect(getLinks(page).last()).toHaveAttribute('aria-current', 'true');
  });
}

test('a title follows an edit until it is renamed, in every tab', async ({
  page,
  chat,
  context,
}) => {
  const editMessage = async (text: string) => {
    await page.getByRole('article', { name: 'You' }).hover();
    await chat.getButton('Edit').click();
    await page.getByRole('textbox', { name: 'Edit' }).fill(`Echo ${text}`);
    await page.keyboard.press('Enter');
    await expect(chat.reply).toHaveText(text);
    await chat.waitForCompletion();
  };
  const secondTab = new ChatDriver(await context.newPage());
  await secondTab.open('ndjson');
  await chat.open('ndjson');
  await createConversation(chat, 'Echo one');
  await editMessage('two');
  await expect(getLinks(page)).toHaveText(['Echo two']);

  await getLinks(page).press('Tab');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('textbox', { name: 'Title' })).toBeFocused();
  await expectAccessible(page);
  await page.keyboard.type('<b>Mine</b>');
  await page.keyboard.press('Enter');
  await expect(chat.getButton('Rename <b>Mine</b>')).toBeFocused();
  await editMessage('three');
  await expect(getLinks(secondTab.page)).toHaveText(['<b>Mine</b>']);
  await page.reload();
  await expect(getLinks(page)).toHaveText(['<b>Mine</b>']);
});

for (const protocol of ['ndjson', 'langgraph']) {
  test(`a conversation on ${protocol} is deleted after a confirmation`, async ({ page, chat }) => {
    await routeToPrivateServer(page, protocol);
    await chat.open(protocol);
    await createConversation(chat, 'Kept');
    await createConversation(chat, 'Removed');
    await chat.textbox.fill('Unsent');
    await getLinks(page).first().hover();
    await chat.getButton('Delete Removed').click();
    await expect(chat.getButton('Cancel')).toBeFocused();
    await expectAccessible(page);
    await chat.getButton('Delete').click();

    // The confirmation replaces the item's link, so only the item's removal shows the deletion.
    const list = page.getByRole('navigation', { name: 'Conversations' });
    await expect(list.getByRole('listitem')).toHaveCount(1);
    await expect(getLinks(page)).toHaveText(['Kept']);
    await expect(getLinks(page)).toBeFocused();
    await expect(page).not.toHaveURL(/id=/);
    await expect(chat.replies).toHaveCount(0);
    await expect(chat.textbox).toHaveValue('');
    await page.reload();
    await expect(getLinks(page)).toHaveText(['Kept']);
  });
}

test('conversations that the app kept in localStorage are listed', async ({
  page,
  chat,
  baseURL,
}) => {
  const entries = new Map<string, string>();
  const storage = persist({
    getItem: (key) => entries.get(key) ?? null,
    setItem: (key, value) => void entries.set(key, value),
    removeItem: (key) => void entries.delete(key),
  });
  const agent = ndjson({ endpoint: '/api/agents/ndjson', fetch: scriptedAgent() });
  const storedChat = openConversation(agent, { id: 'old', storage });
  await storedChat.send('Client history');
  await expect.poll(() => [...entries.values()].join()).toContain('You said');
  storedChat.close();

  const id = crypto.randomUUID();
  const durableAgent = durable({ endpoint: `${baseURL}/api/agents/durable` });
  await firstValueFrom(durableAgent.send(id, 'Echo server history'));
  entries.set('recents /api/agents/durable', JSON.stringify([{ id: 'missing' }, { id }]));

  await page.goto('/store');
  await page.evaluate(
    `Object.assign(localStorage, ${JSON.stringify(Object.fromEntries(entries))})`,
  );
  await chat.open('ndjson');
  await getLinks(page).getByText('Client history').click();
  await expect(chat.reply).toHaveText('You said: Client history');
  await chat.open('durable');
  await expect(getLinks(page)).toHaveText(['Echo server history']);
  await expect.poll(() => page.evaluate('Object.keys(localStorage)')).toEqual([]);
});
