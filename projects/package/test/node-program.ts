import assert from 'node:assert/strict';
import manifest from '../../../package.json' with { type: 'json' };
import { runAsUser } from './workspace.ts';

const NODE_ENTRIES = Object.entries(manifest.exports)
  .filter(([, target]) => typeof target === 'object' && 'require' in target)
  .map(([path]) => `turnstream${path.slice(1)}`);

const createProgram = (loader: string): string => `(async () => {
  const { firstValueFrom } = ${loader}('rxjs');
  const { collect, reconnect } = ${loader}('turnstream');
  const { ndjson } = ${loader}('turnstream/ndjson');
  const { scriptedAgent } = ${loader}('turnstream/testing');
  for (const entry of ${JSON.stringify(NODE_ENTRIES)}) ${loader}(entry);
  const agent = ndjson({ endpoint: '/ndjson', fetch: scriptedAgent() });
  const turn = agent.turn([{ role: 'user', content: 'Hi' }]);
  console.log((await firstValueFrom(turn.pipe(reconnect(), collect(agent)))).text);
})();`;

/** Asserts that the package installed in `appDirectory` works in Node, as ESM and as CommonJS. */
export function assertRunsInNode(appDirectory: string): void {
  for (const loader of ['await import', 'require']) {
    assert.equal(runAsUser(appDirectory, 'node', '-e', createProgram(loader)), 'You said: Hi\n');
  }
}
