import { chromium, expect, type Locator, type Page } from '@playwright/test';
import { ChatDriver } from './chat-driver.ts';
import { getLaunchOptions } from './chromium.ts';
import { expectAccessible, test } from './fixtures.ts';

/** Replaces the AI SDK's reply with a stream that `sendChunk` writes to. */
const MANUAL_STREAM_SCRIPT = `const originalFetch = fetch;
  globalThis.fetch = async (request) => {
    if (!request.url.endsWith('/ai-sdk')) return originalFetch(request);
    const body = new ReadableStream({
      start(controller) {
        globalThis.sendChunk = (chunk) => {
          controller.enqueue(new TextEncoder().encode('data: ' + JSON.stringify(chunk) + '\\n\\n'));
          if (chunk.type === 'finish') controller.close();
        };
      },
    });
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  }`;

const getBox = async (locator: Locator) => (await locator.boundingBox())!;

/** Returns the horizontal extent of the first occurrence of `text` in an element. */
const getTextBounds = (locator: Locator, text: string) =>
  locator.evaluate((element, searchText) => {
    const node = element.firstChild as Text;
    const range = new Range();
    range.setStart(node, node.data.indexOf(searchText));
    range.setEnd(node, range.startOffset + searchText.length);
    const { left, right } = range.getBoundingClientRect();
    return { left, right };
  }, text);

async function showReply(chat: ChatDriver, delta: string) {
  await chat.openWithReply([
    { type: 'text-start', id: 't' },
    { type: 'text-delta', id: 't', delta },
    { type: 'text-end', id: 't' },
  ]);
  await chat.send('Hi');
  await chat.waitForCompletion();
}

for (const colorScheme of ['light', 'dark'] as const) {
  test(`math, footnotes and highlighting are accessible in the ${colorScheme} scheme`, async ({
    page,
    chat,
  }) => {
    await page.emulateMedia({ colorScheme });
    await chat.open('ndjson');
    await chat.send('Show me some math');
    await expect(chat.getButton('Back to reference 2')).toBeVisible();
    await chat.waitForCompletion();
    await expect(chat.reply.locator('math')).toHaveCount(8);
    await expect(chat.reply).toContainText('$5 to $10');

    const url = page.url();
    await chat.getButton('Footnote 1').click();
    await expect(chat.getButton('Back to reference 1')).toBeFocused();
    expect(page.url()).toBe(url);

    await chat.send('Show me some Markdown');
    await expect(chat.reply.locator('.ts-token-keyword').first()).toHaveText('export');
    await chat.waitForCompletion();
    await expectAccessible(page);
  });
}

test('right-to-left blocks are aligned, and code in them is left to right', async ({ chat }) => {
  await showReply(
    chat,
    'API هو واجهة برمجة مثل `console.log()` هنا\n\n- عنصر أول\n- API\n\n| السعر بالدولار |\n|-|\n| 42 |',
  );
  const code = chat.reply.locator('code');
  expect((await getTextBounds(code, '()')).left).toBeGreaterThan(
    (await getTextBounds(code, 'log')).left,
  );

  const getRight = async (selector: string, text: string) =>
    (await getTextBounds(chat.reply.locator(selector, { hasText: text }).first(), text)).right;
  const { x, width } = await getBox(chat.reply.locator('ts-markdown'));
  expect(await getRight('p', 'API')).toBeCloseTo(x + width, 0);
  expect(await getRight('li p', 'API')).toBeCloseTo(await getRight('li p', 'عنصر'), 0);
  expect(await getRight('td', '42')).toBeCloseTo(await getRight('th', 'السعر'), 0);
});

test('each heading level has its own size, and a wide formula scrolls', async ({ page, chat }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const headings = [1, 2, 3, 4, 5, 6].map((level) => `${'#'.repeat(level)} Title\n`).join('');
  await showReply(chat, `${headings}$$${'a + '.repeat(40)}z$$\n\n$\\frac{${'b'.repeat(80)}}{2}$`);
  const sizes = await chat.reply
    .getByRole('heading')
    .evaluateAll((elements) => elements.map((element) => getComputedStyle(element).fontSize));
  expect(new Set(sizes).size).toBe(6);

  await expect(chat.reply.locator('math')).toHaveCount(2);
  for (const symbol of ['z', 'b']) {
    const lastSymbol = chat.reply.locator('mi', { hasText: symbol }).last();
    await lastSymbol.scrollIntoViewIfNeeded();
    await expect(lastSymbol).toBeInViewport();
  }
});

test('copying a selection gives the source of its formulas', async ({ page, chat }) => {
  await page.context().grantPermissions(['clipboard-read']);
  await showReply(chat, 'Let $x^2 + 1$ be **big**:\n$$\\frac{a}{b}$$\nand \\(y_1\\) small.');
  await expect(chat.reply.locator('math')).toHaveCount(3);
  const copySelection = async () => {
    await page.keyboard.press('ControlOrMeta+c');
    return page.evaluate(() => navigator.clipboard.readText());
  };

  await chat.textbox.blur();
  await chat.thread.evaluate((element) => getSelection()!.selectAllChildren(element));
  expect(await copySelection()).toContain(
    'Let $x^2 + 1$ be big:\n$$\\frac{a}{b}$$\nand \\(y_1\\) small.',
  );
  await chat.reply
    .locator('msup')
    .evaluate((element) => getSelection()!.selectAllChildren(element));
  expect(await copySelection()).toBe('$x^2 + 1$');
  await expect(chat.reply).not.toContainText('$');

  await chat.textbox.fill('Draft');
  await chat.textbox.selectText();
  expect(await copySelection()).toBe('Draft');
});

const LONG_TEXT = Array.from({ length: 200 }, (_, index) => `## Title ${index}.\n\nText.\n\n`).join(
  '',
);

const sendChunks = (page: Page, ...chunks: object[]) =>
  page.evaluate(`${JSON.stringify(chunks)}.forEach(sendChunk)`);

/** Streams `LONG_TEXT`, and leaves the reply open. */
async function startLongReply(chat: ChatDriver) {
  const { page } = chat;
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await page.addInitScript(MANUAL_STREAM_SCRIPT);
  await chat.open('ai-sdk');
  await chat.send('Hi');
  await expect.poll(() => page.evaluate('"sendChunk" in globalThis')).toBe(true);
  await sendChunks(
    page,
    { type: 'start' },
    { type: 'text-start', id: 't' },
    { type: 'text-delta', id: 't', delta: LONG_TEXT },
  );
  await expect(chat.reply.locator('[style*=content-visibility]')).toHaveCount(12);
}

test('off-screen blocks of a streaming reply can be found, and keep their position', async ({
  page,
  chat,
}) => {
  await startLongReply(chat);
  const heading = chat.reply.locator('[role=heading]', { hasText: 'Title 40.' }).first();
  await expect
    .poll(() =>
      heading.evaluate((element) => element.checkVisibility({ contentVisibilityAuto: true })),
    )
    .toBe(false);
  const getScrollHeight = () => chat.thread.evaluate((element) => element.scrollHeight);
  const scrollHeight = await getScrollHeight();

  // A text fragment uses the browser's text search, as find-in-page does.
  await page.goto(`${page.url()}#:~:text=Title%2040.`);
  await expect(heading).toBeInViewport();
  await expect(chat.getButton('Jump to the latest message')).toBeVisible();
  expect(await getScrollHeight()).toBe(scrollHeight);

  await heading.evaluate((element) => getSelection()!.selectAllChildren(element));
  const { y } = await getBox(heading);
  await sendChunks(
    page,
    { type: 'text-delta', id: 't', delta: LONG_TEXT },
    { type: 'text-end', id: 't' },
    { type: 'finish' },
  );
  await chat.waitForCompletion();
  await expect(chat.reply.locator('[style*=content-visibility]')).toHaveCount(0);
  expect((await getBox(heading)).y).toBeCloseTo(y, 0);
  expect(await page.evaluate('getSelection().toString()')).toBe('Title 40.');
});

test('off-screen blocks of a streaming reply are exposed to a screen reader', async ({
  baseURL,
}) => {
  await using browser = await chromium.launch(getLaunchOptions('--force-renderer-accessibility'));
  const page = await browser.newPage({ baseURL });
  await startLongReply(new ChatDriver(page));
  const devtools = await page.context().newCDPSession(page);
  const { nodes } = await devtools.send('Accessibility.getFullAXTree');
  const titles = nodes.filter(
    ({ role, name }) => role?.value === 'heading' && /^Title/.test(String(name?.value)),
  );
  expect(titles).toHaveLength(200);
});
