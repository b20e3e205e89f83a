import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.ts';

test("a fresh browser does not list another visitor's conversations", async ({
  page,
  chat,
  browser,
  baseURL,
}) => {
  await chat.open('runtime');
  await chat.send('Echo private');
  await chat.waitForCompletion();
  expect(await (await page.request.get('/api/agents/runtime/conversations')).text()).toContain(
    'private',
  );
  const otherPage = await browser.newPage({ baseURL });
  await otherPage.goto('/chat');
  await expect(otherPage.getByText('No conversations yet')).toBeVisible();
  await otherPage.close();
});

test('Fail shows that it is pending, and fails one request however often it is pressed', async ({
  page,
  chat,
}) => {
  await chat.open('ai-sdk');
  await chat.getButton('Fail').click({ clickCount: 3 });
  await expect(page.getByText('Next request will fail')).toBeVisible();
  await chat.send('Echo hi');
  await chat.getButton('Retry').click();
  await expect(chat.reply).toHaveText('hi');
  await expect(chat.getButton('Fail')).toHaveAttribute('aria-pressed', 'false');
});

test('New starts again after a failed first send', async ({ page, chat }) => {
  await page.route('**/runtime/conversations', (route, request) =>
    request.method() === 'POST' ? route.fulfill({ json: {} }) : route.fallback(),
  );
  await chat.open('runtime');
  await chat.send('Hello');
  await expect(chat.alert).not.toBeEmpty();
  await page.getByRole('link', { name: 'New', exact: true }).click();
  await expect(page.getByRole('article')).toHaveCount(0);
  await expect(chat.alert).toBeEmpty();
  await expect(chat.getButton('Attach files')).toBeVisible();
});

test('the own-server dialog needs a scheme, and keeps the endpoint and the token', async ({
  page,
  chat,
  baseURL,
}) => {
  const endpoint = `${baseURL}/api/agents/openai`;
  // Playwright has the body only of an intercepted request.
  await page.route(endpoint, (route) => route.continue());
  await chat.open('ndjson');
  await chat.getButton('Use your own server…').click();
  await page.getByLabel('URL').fill('localhost:3000/agent');
  await chat.getButton('Connect').click();
  await expect(page.getByLabel('URL')).toBeFocused();
  await page.getByLabel('URL').fill(endpoint);
  await page.getByLabel('Bearer token').fill('secret');
  await chat.getButton('Connect').click();
  await page.getByRole('link', { name: 'AI SDK' }).click();
  await expect(page.getByRole('heading', { name: 'AI SDK' })).toBeVisible();

  await chat.getButton('Change endpoint…').click();
  await expect(page.getByLabel('URL')).toHaveValue(endpoint);
  await page.getByRole('combobox', { name: 'Protocol' }).selectOption('OpenAI-compatible');
  await page.getByLabel('Model').fill('small');
  await expectAccessible(page);
  await chat.getButton('Connect').click();
  await expect(page.getByRole('heading', { name: 'OpenAI-compatible' })).toBeVisible();
  // The current protocol's link keeps the model.
  await page.getByRole('link', { name: 'OpenAI-compatible' }).click();
  const [request] = await Promise.all([page.waitForRequest(endpoint), chat.send('Echo hi')]);
  expect([request.headers()['authorization'], request.postDataJSON().model]).toEqual([
    'Bearer secret',
    'small',
  ]);
});

test('the store page marks stopped and undelivered messages, and sends no blank one', async ({
  page,
  chat,
}) => {
  await page.goto('/store');
  await chat.send('  ');
  await chat.send('Tell me a story');
  await expect(page.getByRole('log')).toContainText('The keeper');
  await chat.getButton('Stop').click();
  await expect(page.getByRole('log')).toContainText('Stopped');
  await expect(page.getByText('Turns: 1')).toBeVisible();

  await page.getByRole('link', { name: 'Chat' }).click();
  await expect(page.getByText('No conversations yet')).toBeVisible();
  await expect(chat.getButton('Attach files')).toBeVisible();
  await chat.getButton('Fail').click();
  await page.getByRole('link', { name: 'Store' }).click();
  await expect(page.getByRole('log')).toBeVisible();
  await chat.send('Hello');
  await expect(page.getByRole('log')).toContainText('Not delivered');
});

test('the welcome and the suggestions stay while an empty conversation connects', async ({
  page,
  chat,
}) => {
  await chat.open('ndjson');
  const welcome = page.getByRole('heading', { name: 'Ask the agent' });
  await expect(welcome).toBeVisible();
  const removedNames = await page.locator('.ts-messages').evaluateHandle((element) => {
    const names: string[] = [];
    new MutationObserver((records) =>
      names.push(
        ...records.flatMap(({ removedNodes }) =>
          Array.from(removedNodes, ({ nodeName }) => nodeName),
        ),
      ),
    ).observe(element, { childList: true });
    return names;
  });
  for (const name of ['Runtime events', 'AI SDK', 'Durable log']) {
    await page.getByRole('link', { name }).click();
    await expect(page.getByRole('heading', { name })).toBeVisible();
    await expect(page.getByTestId('connection')).not.toHaveText('connecting');
  }
  await expect(welcome).toBeVisible();
  expect(await removedNames.jsonValue()).toEqual([]);
});
