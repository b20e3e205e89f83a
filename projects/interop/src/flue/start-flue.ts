import { join } from 'node:path';
import { startServerProcess, type ServerProcess } from '../server-process.ts';

/** Without a `DATABASE` file, a restart loses every conversation. */
export function startFlue(
  env: { PORT?: string; DATABASE?: string; TOKENS_PER_SECOND?: string } = {},
): Promise<ServerProcess> {
  return startServerProcess([join(import.meta.dirname, 'server.ts')], env);
}
