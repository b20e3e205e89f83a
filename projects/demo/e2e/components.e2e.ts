import { readFile } from 'node:fs/promises';
import { expect } from '@playwright/test';
import { test } from './fixtures.ts';

test('untrusted text triggers no request and runs no script, under a strict CSP', async ({
  page,
  chat,
  baseURL,
}) => {
  const response = await page.goto('/chat');
  const policy = response!.headers()['content-security-policy'];
  expect(policy).toContain("require-trusted-types-for 'script'");
  expect(policy).not.toContain('unsafe');

  // The CSP allows same-origin images, so only the component can block these requests.
  const leakedUrls: string[] = [];
  page.on(
    'request',
    (request) => request.url().includes('secret') && leakedUrls.push(request.url()),
  );
  const html = `<img src="/secret" onerror="alert(1)">`;
  await chat.send(
    `Echo ![a b c](${baseURL}/p?q=secret "d e") ${html} [click](javascript:alert(1))`,
  );
  await chat.waitForCompletion();
  await expect(chat.reply).toHaveText(`Image: a b c ${html} click`);
  await expect(chat.reply.locator('a, img')).toHaveCount(0);
  expect(leakedUrls).toEqual([]);
});

test('a reply is announced once when complete, and questions and errors immediately', async ({
  page,
  chat,
}) => {
  await chat.open('runtime');
  const announcer = page.locator('ts-announcer');
  const announcements: string[] = [];
  await page.exposeFunction(
    'recordAnnouncement',
    (text: string) => text && announcements.push(text),
  );
  await announcer.evaluate((element) => {
    const { recordAnnouncement } = window as unknown as { recordAnnouncement(text: string): void };
    new MutationObserver(() => recordAnnouncement(element.textContent)).observe(element, {
      childList: true,
      subtree: true,
    });
  });

  await chat.startStory();
  expect(announcements).toEqual([]);
  await expect(chat.thread.locator('[aria-live], [role=log], [role=status]')).toHaveCount(0);
  await expect
    .poll(() => announcements)
    .toEqual([expect.stringMatching(/^The night signal[^*]*The end\.$/)]);

  await chat.send('Fail');
  await expect(chat.alert).toContainText('The scripted agent failed');
  await chat.send('Book a trip');
  await expect(announcer.locator('[aria-live=assertive]')).toHaveText(
    'Your answer is needed: Where are you going?',
  );
});

test('the composer resizes to its content, and ignores Enter during IME composition', async ({
  page,
  chat,
}) => {
  await chat.open('ndjson');
  const getTextboxHeight = async () => (await chat.textbox.boundingBox())!.height;
  const singleLineHeight = await getTextboxHeight();
  await chat.textbox.fill('にほん');
  await chat.textbox.evaluate((textbox) =>
    textbox.dispatchEvent(
      new KeyboardEvent('keydown', { key: 'Enter', keyCode: 229, bubbles: true }),
    ),
  );
  await chat.textbox.press('Shift+Enter');
  await expect.poll(getTextboxHeight).toBeGreaterThan(singleLineHeight);
  await expect(chat.textbox).toHaveValue('にほん\n');
  await expect(page.getByRole('article')).toHaveCount(0);
});

test('an image attachment loads from the server, renders and can be downloaded', async ({
  page,
  chat,
}) => {
  await chat.open('durable');
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 40, height: 40 } });
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'logo.png', mimeType: 'image/png', buffer });
  await chat.send('Look');
  await chat.waitForCompletion();
  await page.reload();
  await expect(page.getByRole('img', { name: 'logo.png' })).toHaveJSProperty('naturalWidth', 40);

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    chat.getButton('Download logo.png').click(),
  ]);
  expect(download.suggestedFilename()).toBe('logo.png');
  expect(await readFile(await download.path())).toEqual(buffer);
});

test('a code block can be copied by keyboard, and Arabic renders right-to-left', async ({
  page,
  chat,
  context,
}) => {
  await context.grantPermissions(['clipboard-read']);
  await chat.open('ndjson');
  await chat.send('Echo ```ts\nconst a = 1;\n```\n\n- مرحبا');
  await chat.waitForCompletion();
  await chat.getButton('Copy code').press('Enter');
  await expect(chat.getButton('Copied')).toBeFocused();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('const a = 1;');
  await expect(chat.reply.getByRole('listitem')).toHaveCSS('direction', 'rtl');
});

test('in a modal dialog, a reply is announced and can be copied', async ({
  page,
  chat,
  context,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto('/store');
  await page.locator('app-root').evaluate((app) => {
    const dialog = document.body.appendChild(document.createElement('dialog'));
    dialog.append(app);
    dialog.showModal();
  });
  await page.getByRole('link', { name: 'Chat' }).click();
  await expect(chat.thread).toBeVisible();
  await chat.send('Echo Inside');
  await chat.waitForCompletion();
  await chat.reply.getByRole('button', { name: 'Copy' }).click();
  await expect(chat.getButton('Copied')).toBeFocused();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('Inside');
  await expect(page.locator('dialog [aria-live=polite]')).toHaveText('Inside');
  await page.getByRole('link', { name: 'Store' }).click();
  await expect(page.locator('ts-announcer')).toHaveCount(0);
});

test('a double click approves one tool call, not also the next one rendered at that position', async ({
  page,
  chat,
}) => {
  const toolCalls = [1, 2].map((id, index) => ({
    index,
    id: `call${id}`,
    function: { name: 'delete_task', arguments: JSON.stringify({ id }) },
  }));
  const chunk = { choices: [{ delta: { tool_calls: toolCalls }, finish_reason: 'tool_calls' }] };
  const body = `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`;
  await page.route(
    '**/api/model/openai',
    (route) => route.fulfill({ contentType: 'text/event-stream', body }),
    { times: 1 },
  );
  await page.setViewportSize({ width: 1200, height: 1000 });
  await page.goto('/bridge');
  await chat.send('Delete two');
  await chat.getButton('Approve').last().dblclick({ delay: 100 });
  await expect(chat.getButton('Approve')).toBeEnabled({ timeout: 2000 });
  await expect(page.getByRole('list', { name: 'Tasks' }).getByRole('listitem')).toHaveCount(3);
});
