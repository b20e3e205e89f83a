import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { firstValueFrom } from 'rxjs';
import { collect, openConversation, textOf } from 'turnstream';
import { durable } from 'turnstream/durable';
import { getRejection, waitUntil } from '../../core/test/helpers.ts';
import { assertMatchesHistory } from './flue/assert-matches-history.ts';
import { startFlue } from './flue/start-flue.ts';

describe('a server that is killed during a reply', { concurrency: true }, () => {
  for (const live of ['sse', 'long-poll'] as const) {
    it(`completes the turn after a restart, over ${live}`, async (t) => {
      const databaseDirectory = mkdtempSync(join(tmpdir(), 'turnstream-'));
      const databasePath = join(databaseDirectory, 'flue.db');
      let flue = await startFlue({ DATABASE: databasePath });
      const chat = openConversation(durable({ endpoint: flue.url.href, live }), {
        reconnect: { maxDelayMs: 2000 },
      });
      t.after(async () => {
        chat.close();
        await flue.kill();
        rmSync(databaseDirectory, { recursive: true });
      });

      const turn = chat.send('#words1000');
      const { messages } = await waitUntil(
        chat.state$,
        (state) => textOf(state.messages.slice(1)),
        20_000,
      );
      await flue.kill();
      await waitUntil(chat.state$, ({ connection }) => connection === 'reconnecting', 1000);
      flue = await startFlue({
        DATABASE: databasePath,
        PORT: flue.url.port,
        TOKENS_PER_SECOND: '5000',
      });
      const { text } = await turn;
      assert.ok(text.startsWith(textOf(messages[1]!)));
      // Flue prompts the model to continue, and that prompt has no keyword.
      assert.match(text, /Hello from Flue\.$/);
      await assertMatchesHistory(chat.state, flue.url);
    });

    it(`replaces the state with the new conversation if the database was lost, over ${live}`, async (t) => {
      let flue = await startFlue();
      const agent = durable({ endpoint: flue.url.href, live });
      let isOnline = true;
      const gatedAgent = agent.with({
        fetch: (url, init) => (isOnline ? fetch(url, init) : Promise.reject(new TypeError())),
      });
      const chat = openConversation(gatedAgent, { id: 'c', reconnect: { maxDelayMs: 200 } });
      t.after(async () => {
        chat.close();
        await flue.kill();
      });

      const turn = getRejection(chat.send('#words1000'));
      await waitUntil(chat.state$, ({ messages }) => messages[1], 20_000);
      isOnline = false;
      await flue.kill();
      flue = await startFlue({ PORT: flue.url.port });
      // Grow the new log beyond the old offset, so that a read from that offset succeeds.
      for (const text of ['A', 'B', 'C']) {
        await firstValueFrom(agent.turn('c', text).pipe(collect(agent)));
      }
      isOnline = true;
      assert.equal((await turn).code, 'stream_interrupted');
      await assertMatchesHistory(chat.state, flue.url);
    });
  }
});
