/* Follows docs/tutorial.md. With `TUTORIAL_SCREENSHOT` set to a path, it also saves the picture. */
import { serveStatic } from '@hono/node-server/serve-static';
import { chromium, expect, type Page } from '@playwright/test';
import { Hono } from 'hono';
import assert from 'node:assert/strict';
import { globSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test, type TestContext } from 'node:test';
import { pathToFileURL } from 'node:url';
import { getLaunchOptions } from '../../demo/e2e/chromium.ts';
import { startServer } from '../../demo/e2e/test-server.ts';
import { assertRunsInNode } from './node-program.ts';
import { tempDirectory, packTarball, runAsUser } from './workspace.ts';

const APP_NAME = 'my-chat';
const SOURCES = { tarball: packTarball, git: () => `git+${pathToFileURL('.').href}` };
const codeBlocks = Array.from(
  readFileSync('docs/tutorial.md', 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms),
  ([, language, code = '']) => ({ language, code }),
);

/** Moves an earlier app's dependencies, except turnstream, so that Angular is installed once. */
function reuseDependencies(appDirectory: string): void {
  const [directory] = globSync(join(tempDirectory, '*', APP_NAME, 'node_modules'));
  if (!directory) return;
  rmSync(join(directory, 'turnstream'), { recursive: true, force: true });
  renameSync(directory, join(appDirectory, 'node_modules'));
}

/** Runs the tutorial's commands and writes its files, in order. Returns the app's directory. */
function followTutorial(parentDirectory: string, packageSpecifier: string): string {
  const appDirectory = join(parentDirectory, APP_NAME);
  mkdirSync(appDirectory, { recursive: true });
  reuseDependencies(appDirectory);
  for (const { language, code } of codeBlocks) {
    if (language === 'sh') {
      runAsUser(parentDirectory, 'env', `TURNSTREAM=${packageSpecifier}`, 'sh', '-ec', code);
    } else {
      const path = /^\S+ (src\/\S+)/.exec(code)?.[1];
      assert.ok(path, `Expected a path in the first line of this code block:\n${code}`);
      writeFileSync(join(appDirectory, path), code);
    }
  }
  return appDirectory;
}

/** Serves a built single-page app until the test ends, and returns its origin. */
async function serveApp(t: TestContext, outputDirectory: string): Promise<string> {
  const root = relative('.', outputDirectory);
  const site = new Hono().use(serveStatic({ root }), serveStatic({ root, path: 'index.html' }));
  const server = await startServer(site.fetch);
  t.after(() => server.close());
  return server.url;
}

async function sendMessage(page: Page, text: string): Promise<void> {
  await page.getByRole('textbox').fill(text);
  await page.keyboard.press('Enter');
}

const getReplies = (page: Page) => page.locator('ts-message[data-role="assistant"]');

async function waitForReply(page: Page, text: string): Promise<void> {
  await expect(getReplies(page).last()).toContainText(text);
  await expect(page.getByRole('button', { name: 'Stop' })).toBeHidden();
}

for (const [source, getPackageSpecifier] of Object.entries(SOURCES)) {
  test(`the tutorial, installed from ${source}`, async (t) => {
    const appDirectory = followTutorial(join(tempDirectory, source), getPackageSpecifier());
    // An install from git builds the package, so this is the only test that does one.
    if (source === 'git') assertRunsInNode(appDirectory);
    assert.doesNotMatch(runAsUser(appDirectory, 'sh', '-c', 'npx ng build 2>&1'), /WARNING/);

    const origin = await serveApp(t, join(appDirectory, 'dist', APP_NAME, 'browser'));
    const browser = await chromium.launch(getLaunchOptions());
    t.after(() => browser.close());
    const context = await browser.newContext({ viewport: { width: 960, height: 600 } });
    const errors: string[] = [];
    context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    context.on('weberror', (webError) => errors.push(webError.error().message));

    // Step 3: a reply, a second tab, and a reload with a draft.
    const page = await context.newPage();
    await page.goto(origin);
    await sendMessage(page, 'Hello');
    await waitForReply(page, 'You said: Hello');
    await expect(getReplies(page).locator('strong')).toHaveText(['dark', 'light']);
    await page.getByRole('textbox').fill('Not sent');
    const secondTab = await context.newPage();
    await secondTab.goto(page.url());
    await expect(secondTab.getByRole('textbox')).toHaveValue('Not sent');
    await page.reload();
    await waitForReply(page, 'You said: Hello');
    await expect(page.getByRole('textbox')).toHaveValue('Not sent');

    // Step 4: the tool runs only after an approval, which survives a reload.
    await sendMessage(page, 'Make it dark');
    await expect(secondTab.locator('ts-request')).toContainText('Change the theme');
    await secondTab.close();
    const screenshotPath = process.env['TUTORIAL_SCREENSHOT'];
    if (screenshotPath) await page.screenshot({ path: screenshotPath, animations: 'disabled' });
    // A restored approval is opened again once the lazy schema validator has loaded.
    await page.reload({ waitUntil: 'networkidle' });
    await expect(page.locator('ts-request')).toContainText('Change the theme');
    await expect(page.locator('html')).toHaveCSS('color-scheme', 'normal');
    await page.getByRole('button', { name: 'Approve' }).click();
    await waitForReply(page, 'The tool returned {"theme":"dark"}');
    await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');

    // Step 4: the list.
    await page.getByRole('button', { name: 'New chat' }).click();
    await expect(page.getByText('Say hello.')).toBeVisible();
    await sendMessage(page, 'Another');
    await waitForReply(page, 'You said: Another');
    const items = page.locator('ts-conversation-list li');
    await expect(items).toHaveText(['Another', 'Hello']);
    await items.getByText('Hello').click();
    await waitForReply(page, 'The tool returned');
    assert.deepEqual(errors, []);
  });
}
