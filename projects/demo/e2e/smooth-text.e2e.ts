import { expect } from '@playwright/test';
import { NEVER, concat, map, of, timer } from 'rxjs';
import { scriptedAgent } from 'turnstream/testing';
import { createApp } from '../server/app.ts';
import { test } from './fixtures.ts';
import { startServer } from './test-server.ts';

const BURST_TEXT = 'word '.repeat(60).trim();

for (const [reducedMotion, isGradual] of [
  ['no-preference', true],
  ['reduce', false],
] as const) {
  test(`a burst of text is rendered ${isGradual ? 'gradually' : 'immediately with reduced motion'}`, async ({
    page,
    chat,
  }) => {
    const burstAgent = scriptedAgent({
      script: () => concat(of('First '), timer(1500).pipe(map(() => BURST_TEXT)), NEVER),
    });
    const app = createApp();
    const server = await startServer((request) =>
      request.method === 'POST' ? burstAgent(request) : app.fetch(request),
    );
    await page.emulateMedia({ reducedMotion });
    await page.goto(`${server.url}/chat?protocol=ndjson`);
    await chat.send('Go');
    await expect(chat.reply).toContainText('First');

    const snapshotsHandle = await chat.reply.evaluateHandle((reply) => {
      const snapshots: string[] = [];
      const options = { subtree: true, characterData: true };
      new MutationObserver(() => snapshots.push(reply.textContent)).observe(reply, options);
      return snapshots;
    });
    await expect(chat.reply).toHaveText(`First ${BURST_TEXT}`);
    expect((await snapshotsHandle.jsonValue()).length > 3).toBe(isGradual);
    await page.close();
    server.close();
  });
}
