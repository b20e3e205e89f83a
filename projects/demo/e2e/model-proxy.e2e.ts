import { expect } from '@playwright/test';
import { NEVER, concat, of } from 'rxjs';
import { scriptedAgent, type FaultyServer } from 'turnstream/testing';
import { createApp } from '../server/app.ts';
import { readUpstreamConfig } from '../server/model.ts';
import { test } from './fixtures.ts';
import { startServer, type TestServer } from './test-server.ts';

const API_KEY = 'sk-test-key';
const requestBody = { model: 'expensive-model', messages: [{ role: 'user', content: 'Hi' }] };

let mockModel: FaultyServer;
let provider: TestServer;
let app: TestServer;

test.beforeEach(async () => {
  mockModel = scriptedAgent({ script: () => concat(of('From the mock'), NEVER) });
  provider = await startServer((request) => mockModel(request));
  const env = {
    OPENAI_BASE_URL: `${provider.url}/openai/`,
    OPENAI_API_KEY: API_KEY,
    OPENAI_MODEL: 'mock-1',
  };
  app = await startServer(createApp(readUpstreamConfig(env)).fetch);
});

test.afterEach(() => [app, provider].forEach((server) => server.close()));

test('streams from the configured model with its API key, and aborts the upstream request on stop', async ({
  page,
  chat,
}) => {
  await page.goto(`${app.url}/bridge`);
  await expect(page.getByText('mock-1')).toBeVisible();
  await chat.send('Hi');
  await expect(chat.reply).toHaveText('From the mock');

  const [{ url, headers, body }] = mockModel.requests as [(typeof mockModel.requests)[number]];
  expect([url.pathname, headers.get('authorization')]).toEqual([
    '/openai/chat/completions',
    `Bearer ${API_KEY}`,
  ]);
  expect(JSON.parse(body)).toMatchObject({ model: 'mock-1', tools: { length: 4 } });
  await chat.getButton('Stop').click();
  await expect.poll(() => mockModel.openStreams).toBe(0);
});

for (const status of [400, 401]) {
  test(`omits the API key from a ${status} response, and overrides the client's model`, async ({
    request,
  }) => {
    mockModel.refuse(status, { body: `Bad key ${API_KEY}`, headers: { 'x-key': API_KEY } });
    const response = await request.post(`${app.url}/api/model/openai`, { data: requestBody });
    expect(response.status()).toBe(status);
    expect(JSON.stringify([response.headers(), await response.text()])).not.toContain(API_KEY);
    expect(JSON.parse(mockModel.requests[0]!.body).model).toBe('mock-1');
  });
}

for (const [name, value] of [
  ['origin', 'https://other.example'],
  ['origin', 'null'],
  ['host', 'other.example'],
] as const) {
  test(`rejects a request whose ${name} header is ${value}`, async ({ request }) => {
    const response = await request.post(`${app.url}/api/model/openai`, {
      data: requestBody,
      headers: { [name]: value },
    });
    expect([response.status(), mockModel.requests.length]).toEqual([403, 0]);
  });
}
