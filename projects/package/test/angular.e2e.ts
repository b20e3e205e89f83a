import { getRequestListener } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { chromium, expect } from '@playwright/test';
import { Hono } from 'hono';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { ReplaySubject, firstValueFrom } from 'rxjs';
import { durable } from 'turnstream/durable';
import { scriptedAgent } from 'turnstream/testing';
import { getLaunchOptions } from '../../demo/e2e/chromium.ts';
import { tempDirectory, packTarball, runAsUser } from './workspace.ts';

const AUTH_PROVIDER = `provideHttpClient(withInterceptors([(request, next) => next(request.clone({ setHeaders: { authorization: 'Bearer pass' } }))])),`;
const CSP_NONCE = 'testnonce';
const CSP = `default-src 'self'; script-src 'self' 'nonce-${CSP_NONCE}'; style-src 'self' 'nonce-${CSP_NONCE}'; require-trusted-types-for 'script'`;
const RICH_MARKDOWN = String.raw`Math[^1]: $\boldsymbol{x}^2 + {}_a\pmb{b}$

10. Item

| Cell |
| ---- |

~~~python
import os
~~~

~~~mermaid
graph TD
~~~

[^1]: Note`;
/** Runs before the application's module scripts. */
const CAPTURE_SERVER_NODES_SCRIPT = `document.addEventListener('readystatechange', () => {
  globalThis.serverNodes ??= [...document.querySelectorAll('ts-markdown :is(p, li, th, code)')];
})`;
const tarball = packTarball();

function editFile(file: string, transform: (text: string) => string) {
  writeFileSync(file, transform(readFileSync(file, 'utf8')));
}

function createApp(isSsr: boolean) {
  const name = isSsr ? 'ssr' : 'zone';
  const appDirectory = join(tempDirectory, name);
  runAsUser(
    tempDirectory,
    'npx',
    '--yes',
    '@angular/cli@22',
    'new',
    name,
    '--defaults',
    '--skip-git',
    '--skip-tests',
    '--skip-install',
    `--ssr=${isSsr}`,
    `--zoneless=${isSsr}`,
  );
  // Install first: given a tarball path, `ng add` cannot read the options of an uninstalled
  // package.
  runAsUser(appDirectory, 'npm', 'install', tarball);
  for (let index = 0; index < 2; index++) {
    runAsUser(
      appDirectory,
      'npx',
      'ng',
      'add',
      'turnstream',
      '--skip-confirmation',
      '--protocol=ndjson',
      '--endpoint=/ndjson',
    );
  }
  editFile(join(appDirectory, 'src/app/app.config.ts'), (config) => {
    assert.equal(config.match(/provideTurnstream\(/g)?.length, 1);
    assert.match(config, /storage: createIndexedDbStorage\(\)/);
    return `import { provideHttpClient, withInterceptors } from '@angular/common/http';\n${config.replace('providers: [', `$&${AUTH_PROVIDER}`)}`;
  });
  if (isSsr) {
    editFile(join(appDirectory, 'src/app/app.routes.server.ts'), (routes) =>
      routes.replace('RenderMode.Prerender', 'RenderMode.Server'),
    );
  }
  cpSync('projects/package/test/app', join(appDirectory, 'src/app'), { recursive: true });
  editFile(join(appDirectory, 'src/index.html'), (html) =>
    html.replace('<app-root', `$& ngCspNonce="${CSP_NONCE}"`),
  );
  const buildOutput = runAsUser(appDirectory, 'sh', '-c', 'npx ng build 2>&1');
  assert.doesNotMatch(buildOutput, /is not ESM/);
  return join(appDirectory, 'dist', name);
}

async function loadSsrHandler(outputDirectory: string) {
  process.env['NG_ALLOWED_HOSTS'] = '127.0.0.1';
  const { reqHandler } = await import(
    pathToFileURL(join(outputDirectory, 'server/server.mjs')).href
  );
  return reqHandler;
}

for (const [title, isSsr] of [
  ['with zone.js', false],
  ['zoneless, with server rendering', true],
] as const) {
  test(`${title}: ng add, build, and a reply through an auth interceptor`, async (t) => {
    const outputDirectory = createApp(isSsr);
    const reply$ = new ReplaySubject<string>();
    const agent = scriptedAgent({
      script: ({ text }) => (text === 'Earlier' ? reply$ : [`You said: ${text}`]),
    });
    await firstValueFrom(durable({ endpoint: '/durable', fetch: agent }).send('ticket', 'Earlier'));
    reply$.next(`${RICH_MARKDOWN}\n\nRendered`);

    const ssrHandler = isSsr && (await loadSsrHandler(outputDirectory));
    const site = new Hono().all('/:protocol{durable|ndjson}/*', ({ req }) =>
      req.header('authorization') === 'Bearer pass'
        ? agent(req.raw)
        : new Response(null, { status: 401 }),
    );
    site.use(serveStatic({ root: relative('.', join(outputDirectory, 'browser')) }));
    const siteListener = getRequestListener(site.fetch, { overrideGlobalObjects: false });
    const server = createServer((request, response) =>
      (ssrHandler && request.url === '/' ? ssrHandler : siteListener)(
        request,
        response.setHeader('content-security-policy', CSP),
      ),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const browser = await chromium.launch(getLaunchOptions());
    t.after(() => (server.close().closeAllConnections(), browser.close()));

    if (isSsr) {
      assert.match(await (await fetch(origin)).text(), /<p[^>]*>(<!--[^>]*-->|<[^>]+>)*Rendered/);
      assert.equal(agent.openStreams, 0);
    }
    const initialRequestCount = agent.requests.length;
    const page = await browser.newPage();
    const errors: string[] = [];
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('pageerror', ({ message }) => errors.push(message));
    await page.addInitScript(CAPTURE_SERVER_NODES_SCRIPT);
    await page.goto(origin);
    await expect(page.locator('#connection')).toHaveText('live');
    await expect(page.locator('math msup')).toBeVisible();
    await expect(page.locator('.ts-token-keyword')).toHaveCSS('color', 'rgb(179, 32, 44)');
    await expect(page.locator('figure')).toHaveText('graph TD');
    await expect(page.getByRole('button', { name: 'Copy code' })).toHaveCount(1);
    assert.deepEqual(
      await page.evaluate('serverNodes.map((node) => node.isConnected)'),
      Array(isSsr ? 7 : 0).fill(true),
    );
    // Temml, highlight.js and one grammar are separate chunks.
    const scripts = await page.evaluate<string[]>(
      'performance.getEntriesByType("resource").map(({ name }) => name).filter((name) => name.endsWith(".js"))',
    );
    const mainScript = await (await fetch(scripts.find((url) => url.includes('/main'))!)).text();
    assert.doesNotMatch(mainScript, /mmultiscripts|classPrefix|nonlocal/);
    assert.ok(scripts.length < 8, `Expected one grammar to load, but got ${scripts.join(', ')}.`);
    await expect.poll(() => page.evaluate('probe.isStable')).toBe(true);
    assert.equal(await page.evaluate('"Zone" in globalThis'), !isSsr);

    const initialCheckCount = await page.evaluate<number>('probe.checkCount');
    const startedAt = Date.now();
    for (let index = 0; index < 500; index++) {
      reply$.next(' on');
      await delay(1);
    }
    reply$.complete();
    await expect(page.locator('#settlement-count')).toHaveText('1');
    const checkCount = (await page.evaluate<number>('probe.checkCount')) - initialCheckCount;
    t.diagnostic(
      `${checkCount} change detection runs of the root component for 500 tokens in ${Date.now() - startedAt} ms`,
    );
    assert.ok(
      checkCount < 10,
      `Expected fewer than 10 change detection runs of the root component, but got ${checkCount}.`,
    );
    await expect(page.getByText(`Rendered${' on'.repeat(500)}`).first()).toBeVisible();

    await page.getByRole('textbox').fill('Hello');
    await page.keyboard.press('Enter');
    await expect(page.locator('ts-chat').getByText('You said: Hello')).toHaveCount(1);
    // The announcer must be visually hidden without a turnstream or CDK stylesheet.
    const announcer = page.locator('ts-announcer', { hasText: 'You said: Hello' });
    assert.equal((await announcer.boundingBox())?.width, 1);
    await page.getByText('Ask the default agent').click();
    await expect(page.locator('#default-status')).toHaveText('complete');
    await expect(page.locator('ts-conversation-list li')).toHaveText(['Default']);
    assert.equal(
      agent.requests.slice(initialRequestCount).filter(({ url }) => url.search.includes('history'))
        .length,
      1,
    );
    assert.deepEqual(errors, []);
  });
}
