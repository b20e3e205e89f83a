/* Drives the built sample app in Chromium, against third-party servers on other origins. */
import { LLMock } from '@copilotkit/aimock';
import { AGUIMock } from '@copilotkit/aimock/agui';
import { chromium, expect as baseExpect, type Browser } from '@playwright/test';
import assert from 'node:assert/strict';
import { after, before, describe, it, type TestContext } from 'node:test';
import type { Handler } from 'turnstream/testing';
import { ChatDriver } from '../../demo/e2e/chat-driver.ts';
import { getLaunchOptions } from '../../demo/e2e/chromium.ts';
import { dumpStorage } from '../../demo/e2e/dump-storage.ts';
import { createRoute, createTextStep } from './ai-sdk-route.ts';
import { startFlue } from './flue/start-flue.ts';
import { createProxyHandler, startGateway, type GatewayOptions } from './gateway.ts';
import { startServerProcess, type ServerProcess } from './server-process.ts';

interface AgentServer {
  /** The protocol's name in the dialog. */
  readonly protocol: string;
  readonly path: string;
  readonly model?: string;
  /** The reply to "Hi". */
  readonly reply: string;
  readonly start: (t: TestContext) => Handler | Promise<Handler>;
}

const TOKEN = 'valid-token-4711';
const WRONG_TOKEN = 'wrong-token-0815';

const AGENT_SERVERS: Readonly<Record<string, AgentServer>> = {
  Flue: {
    protocol: 'Durable log',
    path: '/agents/support',
    reply: 'Hello from Flue.',
    start: () => createProxyHandler(flue.url.origin),
  },
  "aimock's AG-UI server": {
    protocol: 'AG-UI',
    path: '/',
    reply: 'Hello from AG-UI.',
    async start(t) {
      const mock = new AGUIMock().onMessage('Hi', this.reply);
      t.after(() => mock.stop());
      return createProxyHandler(await mock.start());
    },
  },
  'an AI SDK route': {
    protocol: 'AI SDK',
    path: '/api/chat',
    reply: 'Hello from the AI SDK.',
    start() {
      return (request) => createRoute(7, [createTextStep(this.reply)]).handleRequest(request);
    },
  },
  "aimock's OpenAI server": {
    protocol: 'OpenAI-compatible',
    path: '/v1/chat/completions',
    model: 'qwen3',
    reply: 'Hello from qwen3.',
    async start(t) {
      const mock = new LLMock({ port: 0, host: '127.0.0.1' });
      mock.on({ userMessage: 'Hi', model: this.model }, { content: this.reply });
      t.after(() => mock.stop());
      return createProxyHandler(await mock.start());
    },
  },
};

const expect = baseExpect.configure({ timeout: 20_000 });
let app: ServerProcess;
let flue: ServerProcess;
let browser: Browser;

async function openChat(t: TestContext): Promise<ChatDriver> {
  const context = await browser.newContext({ baseURL: app.url.href });
  t.after(() => context.close());
  return new ChatDriver(await context.newPage());
}

async function startTestGateway(
  t: TestContext,
  handler: Handler,
  options?: Partial<GatewayOptions>,
) {
  const gateway = await startGateway(handler, { allowedOrigins: [app.url.origin], ...options });
  t.after(() => gateway.close());
  return gateway;
}

/** Fills in the dialog and submits it. */
async function connectServer(chat: ChatDriver, server: AgentServer, origin: string, token = '') {
  const { page } = chat;
  await page.getByRole('button', { name: /Use your own server|Change endpoint/ }).click();
  await page.getByRole('combobox', { name: 'Protocol' }).selectOption(server.protocol);
  await page.getByLabel('URL').fill(origin + server.path);
  if (server.model) await page.getByLabel('Model').fill(server.model);
  await page.getByLabel('Bearer token').fill(token);
  await chat.getButton('Connect').click();
  await expect(page.getByText(`Messages go to ${origin}${server.path}`)).toBeVisible();
}

async function sendAndAwaitFailure(chat: ChatDriver) {
  await chat.send('Hi');
  await expect(chat.page.getByRole('article', { name: 'You' }).last()).toHaveAttribute(
    'data-status',
    'failed',
  );
}

async function expectSingleTurn(chat: ChatDriver, reply: string) {
  await expect(chat.replies).toHaveText([reply]);
  await chat.waitForCompletion();
  await expect(chat.page.getByRole('article', { name: 'You' })).toHaveCount(1);
  await expect(chat.page.locator('ts-notice')).toBeEmpty();
}

/** Returns the distinct `Authorization` values of `requests`, without preflights. */
function getAuthorizations(requests: readonly Request[]): (string | null)[] {
  const values = requests
    .filter(({ method }) => method !== 'OPTIONS')
    .map(({ headers }) => headers.get('authorization'));
  return [...new Set(values)];
}

describe('the sample app', () => {
  before(async () => {
    const repositoryRoot = new URL('../../..', import.meta.url);
    app = await startServerProcess(
      ['projects/demo/server/start.ts', '--no-build'],
      { PORT: '0' },
      { cwd: repositoryRoot },
    );
    flue = await startFlue({ TOKENS_PER_SECOND: '100' });
    browser = await chromium.launch(getLaunchOptions());
  });
  after(() => Promise.all([app?.kill(), flue?.kill(), browser?.close()]));

  for (const [name, server] of Object.entries(AGENT_SERVERS)) {
    it(`gets a reply from ${name}, and sends the token only there`, async (t) => {
      const handler = await server.start(t);
      const gateway = await startTestGateway(t, handler, { token: TOKEN });
      const laterGateway = await startTestGateway(t, handler);
      const chat = await openChat(t);
      const { page } = chat;
      const pageUrls: string[] = [];
      const sentRequests: { url: string; content: string }[] = [];
      page.on('framenavigated', (frame) => pageUrls.push(frame.url()));
      page.on('request', (request) => {
        const content = JSON.stringify([request.headers(), request.postData()]);
        sentRequests.push({ url: request.url(), content });
      });

      await page.goto('/chat');
      await connectServer(chat, server, gateway.origin, TOKEN);
      await chat.send('Hi');
      await expectSingleTurn(chat, server.reply);
      const conversationUrl = page.url();
      const preflight = gateway.requests.find(({ method }) => method === 'OPTIONS');
      assert.match(preflight?.headers.get('access-control-request-headers') ?? '', /authorization/);
      assert.deepEqual(getAuthorizations(gateway.requests), [`Bearer ${TOKEN}`]);

      await connectServer(chat, server, laterGateway.origin);
      await expect(chat.replies).toHaveCount(0);
      await chat.send('Hi');
      await expectSingleTurn(chat, server.reply);
      assert.deepEqual(getAuthorizations(laterGateway.requests), [null]);

      const tokenOrigins = sentRequests
        .filter(({ content }) => content.includes(TOKEN))
        .map(({ url }) => new URL(url).origin);
      assert.deepEqual([...new Set(tokenOrigins)], [gateway.origin]);
      const urls = [...pageUrls, ...sentRequests.map(({ url }) => url)];
      assert.doesNotMatch(urls.join('\n'), new RegExp(TOKEN));

      const storedText = [
        await dumpStorage(page),
        await page.evaluate(() => JSON.stringify([{ ...sessionStorage }, history.state])),
        JSON.stringify(await page.context().cookies()),
      ].join('\n');
      // The conversation's key, which shows that the dump is not empty.
      assert.match(storedText, new RegExp(encodeURIComponent(gateway.origin)));
      assert.doesNotMatch(storedText, new RegExp(TOKEN));

      const requestCount = gateway.requests.length;
      await page.goto(conversationUrl);
      await sendAndAwaitFailure(chat);
      await expect(chat.alert).toContainText('HTTP 401');
      assert.deepEqual(getAuthorizations(gateway.requests.slice(requestCount)), [null]);
    });

    it(`names a token that ${name} rejects, and recovers with the right one`, async (t) => {
      const { origin } = await startTestGateway(t, await server.start(t), { token: TOKEN });
      const chat = await openChat(t);
      await chat.page.goto('/chat');
      await connectServer(chat, server, origin, WRONG_TOKEN);
      await sendAndAwaitFailure(chat);
      await expect(chat.alert).toContainText(/bearer token is missing or invalid.*HTTP 401/);
      await expect(chat.page.locator('body')).not.toContainText(WRONG_TOKEN);

      await connectServer(chat, server, origin, TOKEN);
      await expect(chat.alert).toBeEmpty();
      await chat.getButton('Retry').click();
      await expectSingleTurn(chat, server.reply);
    });

    it(`names CORS if ${name} does not allow its origin, and recovers once it does`, async (t) => {
      const allowedOrigins: string[] = [];
      const gateway = await startTestGateway(t, await server.start(t), {
        token: TOKEN,
        allowedOrigins,
      });
      const chat = await openChat(t);
      await chat.page.goto('/chat');
      await connectServer(chat, server, gateway.origin, TOKEN);
      await sendAndAwaitFailure(chat);
      await expect(chat.page.locator('ts-notice')).toContainText(
        `CORS headers allow ${app.url.origin}`,
      );
      assert.deepEqual([...new Set(gateway.requests.map(({ method }) => method))], ['OPTIONS']);

      allowedOrigins.push(app.url.origin);
      await chat.getButton('Retry').click();
      await expectSingleTurn(chat, server.reply);
    });
  }

  it("streams Flue's tool calls and text, and renders the same after a reload", async (t) => {
    const { origin } = await startTestGateway(t, createProxyHandler(flue.url.origin));
    const chat = await openChat(t);
    const { page } = chat;
    await chat.open('durable', { endpoint: origin + flue.url.pathname, id: 'browser' });
    await chat.send('#tools');
    await expect(chat.reply).toHaveAttribute('data-status', 'complete');
    await expect(chat.reply).toContainText('The other tool failed.');
    const streamedText = (await chat.reply.textContent())!;
    assert.match(streamedText, /Checking\..*weather.*broken.*Oslo: 7 °C ☔/s);
    for (const summary of await chat.reply.locator('summary').all()) await summary.click();
    for (const text of ['I need both tools.', 'celsius', 'backend unavailable']) {
      await expect(chat.reply).toContainText(text);
    }

    await chat.send('#words300');
    await expect(chat.reply).toContainText('wörd5');
    await expect(chat.reply).toHaveAttribute('data-status', 'streaming');
    await page.reload();
    await expect(chat.reply).toHaveAttribute('data-status', 'complete');
    await expect(chat.reply).toContainText(
      Array.from({ length: 300 }, (_, index) => `wörd${index}`).join(' '),
    );
    assert.deepEqual(
      [await chat.replies.count(), await chat.replies.first().textContent()],
      [2, streamedText],
    );
  });
});
