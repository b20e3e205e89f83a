import { expect } from '@playwright/test';
import { ChatDriver } from './chat-driver.ts';
import { expectAccessible, expectCompleteStory, test } from './fixtures.ts';

test('the chat page switches between all protocols, and isolates their conversations', async ({
  page,
  chat,
}) => {
  await page.goto('/');
  const links = page.getByRole('navigation', { name: 'Protocols' }).getByRole('link');
  await expect(links).toHaveCount(10);
  for (const link of await links.all()) {
    await link.click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(await link.innerText());
    await expect(chat.replies).toHaveCount(0);
    // Few words, because the scripted agent has a delay for each.
    await chat.send('Echo |Day|\n|-|\n|1|\n|2|\n|3|\n\nmade up');
    await expect(chat.reply).toContainText('made up');
    await chat.waitForCompletion();
    await expect(chat.thread.getByRole('row')).toHaveCount(4);
  }
});

test('an NDJSON turn stops, retries, and is listed after a reload', async ({ page, chat }) => {
  await chat.open('ndjson');
  await chat.startStory();
  await chat.getButton('Stop').click();
  await expect(chat.reply).toContainText(/The keeper.*Stopped/);
  await chat.getButton('Retry').click();
  await expectCompleteStory(chat);
  await expect(page.getByRole('article')).toHaveCount(2);

  await page.getByRole('link', { name: 'New', exact: true }).click();
  await expect(chat.replies).toHaveCount(0);
  await page.reload();
  await page.getByRole('link', { name: 'Tell me a story' }).click();
  await expectCompleteStory(chat);
});

test('a truncated NDJSON reply keeps its partial text, and shows an error', async ({
  page,
  chat,
}) => {
  await chat.open('ndjson');
  await chat.startStory();
  await chat.getButton('Drop').click();
  await expect(chat.reply).toContainText(/The keeper.*Interrupted/);
  await expect(chat.alert).toContainText('connection ended');
  await expect(chat.getButton('Retry')).toBeVisible();
  await expectAccessible(page);
});

test('a durable reply resumes after a reload, and in a second tab', async ({
  page,
  chat,
  context,
}) => {
  await chat.open('durable');
  await chat.startStory();
  await page.reload();
  await expect(chat.reply).toHaveAttribute('data-status', 'streaming');

  const secondTab = new ChatDriver(await context.newPage());
  await secondTab.page.goto(page.url());
  await expectCompleteStory(secondTab);
  await expectCompleteStory(chat);
  await secondTab.send('Echo from the second tab');
  await expect(chat.reply).toHaveText('from the second tab');
});

for (const fault of ['Drop', 'Stall', 'Fail']) {
  test(`a durable reply recovers from "${fault}"`, async ({ page, chat }) => {
    await chat.open('durable');
    await chat.startStory();
    const resumeRequest = page.waitForRequest(/view=updates/);
    await chat.getButton(fault).click();
    await resumeRequest;
    await expectCompleteStory(chat);
    await expect(page.getByTestId('connection')).toHaveText('live');
  });
}

test('a runtime conversation handles an upload, a question, an approval, an artifact and a disconnect', async ({
  page,
  chat,
}) => {
  await chat.open('runtime');
  const fileChooser = page.waitForEvent('filechooser');
  await chat.getButton('Attach files').click();
  await (
    await fileChooser
  ).setFiles({ name: 'plan.txt', mimeType: 'text/plain', buffer: Buffer.from('Hi') });
  await chat.send('Here is my plan');
  await expect(chat.reply).toContainText('I received plan.txt');
  await expect(page).toHaveURL(/id=/);
  await expect(page.getByRole('link', { name: 'Here is my plan' })).toBeVisible();

  await chat.send('Book a trip');
  await page.getByLabel('Destination').selectOption('Madrid');
  await page.getByLabel('Name on the ticket').fill('Ada');
  await expectAccessible(page);
  await chat.getButton('Answer').click();
  await expect(page.getByRole('group', { name: /to Madrid/ })).toBeVisible();
  await expectAccessible(page);
  await chat.getButton('Approve').click();
  await expect(page.getByRole('figure')).toContainText('Ada to Madrid');
  await expect(chat.textbox).toBeFocused();

  await chat.startStory();
  const resumeRequest = page.waitForRequest(/\/stream$/);
  await chat.getButton('Drop').click();
  await resumeRequest;
  await expectCompleteStory(chat);
  await page.reload();
  await expect(chat.replies).toHaveCount(3);
  await expect(page.getByTestId('connection')).toHaveText('idle');
});

for (const protocol of ['ag-ui', 'ai-sdk', 'openai-responses', 'langgraph']) {
  test(`an approval on ${protocol} is restored after a reload`, async ({ page, chat }) => {
    await chat.open(protocol);
    await chat.send('Book a trip');
    if (protocol === 'ag-ui') {
      await page.getByLabel('Destination').selectOption('Porto');
      await page.getByLabel('Name on the ticket').fill('Ada');
      await chat.getButton('Answer').click();
    }
    await expect(chat.getButton('Approve')).toBeVisible();
    await page.reload();
    await chat.getButton('Approve').click();
    await expect(chat.thread).toContainText('Booked');
  });
}

test('a bearer token is sent only to the endpoint that it was entered for', async ({
  page,
  chat,
  baseURL,
}) => {
  const [enteredEndpoint, linkedEndpoint] = [
    `${baseURL}/api/agents/ndjson/typed`,
    `${baseURL}/api/agents/ndjson/linked`,
  ];
  const captureAuthorizationHeader = async (endpoint: string) => {
    await expect(page.getByText(`Messages go to ${endpoint}`)).toBeVisible();
    const [request] = await Promise.all([page.waitForRequest(endpoint), chat.send('Echo hi')]);
    return request.headers()['authorization'];
  };
  await chat.open('ndjson', { token: 'from-the-link' });
  await chat.getButton('Use your own server…').click();
  await page.getByLabel('URL').fill(enteredEndpoint);
  await page.getByLabel('Bearer token').fill('secret');
  await expectAccessible(page);
  await chat.getButton('Connect').click();
  expect(await captureAuthorizationHeader(enteredEndpoint)).toBe('Bearer secret');
  await chat.waitForCompletion();

  // Navigate without a reload, so that the token is still in memory.
  await page.evaluate((url) => {
    history.pushState(null, '', url);
    dispatchEvent(new PopStateEvent('popstate'));
  }, `/chat?protocol=ndjson&token=from-the-link&endpoint=${linkedEndpoint}`);
  expect(await captureAuthorizationHeader(linkedEndpoint)).toBeUndefined();
});
