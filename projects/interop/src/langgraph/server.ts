/* Starts the real LangGraph server, which stores its threads in DATA_DIRECTORY. */
import { join } from 'node:path';

// Without these variables, the server has no key and traces nothing.
for (const name of Object.keys(process.env)) {
  if (/^LANG(SMITH|CHAIN|GRAPH)_/.test(name)) Reflect.deleteProperty(process.env, name);
}
Object.assign(process.env, { LOG_LEVEL: 'error', LANGSMITH_TRACING: 'false' });

const { startServer } = await import('@langchain/langgraph-api/server');
const graphFile = join(import.meta.dirname, 'graph.ts');
const { host } = await startServer({
  host: '127.0.0.1',
  port: 0,
  // Each polls for runs up to a second apart.
  nWorkers: 20,
  cwd: process.env['DATA_DIRECTORY'] ?? '',
  graphs: Object.fromEntries(
    ['agent', 'perCall', 'form', 'refund', 'notes'].map((name) => [name, `${graphFile}:${name}`]),
  ),
});
console.log(`http://${host}`);
