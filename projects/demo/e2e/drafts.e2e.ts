import { expect } from '@playwright/test';
import { ChatDriver } from './chat-driver.ts';
import { expectAccessible, expectCompleteStory, test } from './fixtures.ts';

for (const protocol of ['ai-sdk', 'durable', 'runtime']) {
  test(`a draft on ${protocol} stays in its conversation, across a switch and a reload`, async ({
    page,
    chat,
  }) => {
    await chat.open(protocol);
    await chat.send(`Echo draft on ${protocol}`);
    await chat.waitForCompletion();
    await chat.textbox.fill('Unsent');
    await chat.attachFile('plan.png');

    await page.getByRole('link', { name: 'New', exact: true }).click();
    await expect(chat.replies).toHaveCount(0);
    await chat.textbox.press('Enter');
    await expect(chat.textbox).toHaveValue('');
    await expect(chat.getButton('Remove plan.png')).toBeHidden();
    await expect(page.getByRole('article')).toHaveCount(0);

    await page.goBack();
    await expect(chat.textbox).toHaveValue('Unsent');
    await page.reload();
    await expect(chat.textbox).toHaveValue('Unsent');
    await expect(chat.getButton('Remove plan.png')).toBeVisible();
    await expectAccessible(page);

    await chat.textbox.press('Enter');
    await expect(chat.reply).toContainText('I received plan.png');
    await chat.waitForCompletion();
    await page.reload();
    await expect(chat.replies).toHaveCount(2);
    await expect(chat.textbox).toHaveValue('');
    await expect(chat.getButton('Remove plan.png')).toBeHidden();
  });
}

test('a conversation with only a draft survives a reload', async ({ page, chat }) => {
  await chat.open('ndjson');
  await chat.textbox.pressSequentially('Only a draft');
  await expect(page).toHaveURL(/id=/);
  await expect(chat.textbox).toBeFocused();
  await page.reload();
  await expect(chat.textbox).toHaveValue('Only a draft');
});

test('a draft survives a reload before the server has named its conversation', async ({
  page,
  chat,
}) => {
  await chat.open('runtime');
  await chat.textbox.pressSequentially('Echo unnamed');
  await page.reload();
  await expect(chat.textbox).toHaveValue('Echo unnamed');
  await chat.textbox.press('Enter');
  await chat.waitForCompletion();
  await page.getByRole('link', { name: 'New', exact: true }).click();
  await page.reload();
  await expect(chat.textbox).toHaveValue('');
});

for (const protocol of ['ag-ui', 'runtime']) {
  test(`a half-filled form on ${protocol} survives a reload`, async ({ page, chat }) => {
    await chat.open(protocol);
    await chat.send('Book a trip');
    await page.getByLabel('Destination').selectOption('Madrid');
    await page.getByLabel('Window seat').check();
    await page.getByLabel('Name on the ticket').fill('Ada');
    await expect(page).toHaveURL(/id=/);
    await page.reload();
    await expect(page.getByLabel('Name on the ticket')).toHaveValue('Ada');
    await expect(page.getByLabel('Window seat')).toBeChecked();
    await chat.getButton('Answer').click();
    await expect(page.getByRole('group', { name: /to Madrid/ })).toBeVisible();
  });
}

test("another tab's edit disturbs neither the caret nor an IME composition", async ({
  page,
  chat,
  context,
}) => {
  await chat.open('ndjson', { id: 'shared' });
  await chat.textbox.fill('ac');
  await chat.textbox.press('ArrowLeft');
  const secondTab = new ChatDriver(await context.newPage());
  await secondTab.page.goto(page.url());
  await expect(secondTab.textbox).toHaveValue('ac');
  await secondTab.textbox.fill('1 ac');
  await expect(chat.textbox).toHaveValue('1 ac');
  await page.keyboard.type('b');
  await expect(secondTab.textbox).toHaveValue('1 abc');

  const session = await context.newCDPSession(page);
  await session.send('Input.imeSetComposition', { text: 'に', selectionStart: 1, selectionEnd: 1 });
  await expect(secondTab.textbox).toHaveValue('1 abにc');
  await secondTab.textbox.fill('2 1 abにc');
  await expect(page.locator('ts-text-box')).toHaveAttribute('data-value', '2 1 abにc');
  await session.send('Input.insertText', { text: '日' });
  await expect(chat.textbox).toHaveValue('2 1 ab日c');
});

test('two tabs show one live reply', async ({ page, chat, context }) => {
  await chat.open('ndjson', { id: 'shared' });
  const secondTab = new ChatDriver(await context.newPage());
  await secondTab.page.goto(page.url());
  await chat.startStory();
  await expect(secondTab.reply).toContainText('The keeper');
  await expect(secondTab.reply).toHaveAttribute('data-status', 'streaming');
  await expect(secondTab.getButton('Stop')).toBeVisible();
  await expectCompleteStory(secondTab);
  await expectCompleteStory(chat);
  await expect(secondTab.page.getByRole('article')).toHaveCount(2);
  await expect(secondTab.textbox).toHaveValue('');
});

test('a watching tab offers Retry after the other tab has closed', async ({
  page,
  chat,
  context,
}) => {
  await chat.open('ndjson', { id: 'shared' });
  const secondTab = new ChatDriver(await context.newPage());
  await secondTab.page.goto(page.url());
  await secondTab.startStory();
  await expect(chat.reply).toContainText('The keeper');
  await secondTab.page.close();
  await expect(chat.alert).toContainText('The tab that was getting this reply has been closed.');
  await expectAccessible(page);
  await chat.getButton('Retry').click();
  await expectCompleteStory(chat);
});

test('with a full storage, the chat works and says that it is not saved', async ({
  page,
  chat,
}) => {
  await page.addInitScript(`IDBObjectStore.prototype.put = () => {
    throw new DOMException('put() exceeded the quota.', 'QuotaExceededError');
  }`);
  await chat.open('ndjson');
  await chat.send('Echo hi');
  await chat.waitForCompletion();
  await expect(chat.alert).toContainText('storage is full');
  await expect(chat.getButton('Retry')).toBeHidden();
  await expectAccessible(page);
});
