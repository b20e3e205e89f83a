import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export interface ServerProcess {
  /** The first URL that the process printed. */
  readonly url: URL;
  kill(): Promise<void>;
}

interface SpawnOptions {
  readonly cwd?: URL;
  /** Default: this process's Node. */
  readonly executable?: string;
}

/** Spawns a server in its own process group, and waits for it to print its URL. */
export async function startServerProcess(
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  { cwd, executable = process.execPath }: SpawnOptions = {},
): Promise<ServerProcess> {
  const child = spawn(executable, args, {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exitPromise = once(child, 'exit');
  const kill = async (): Promise<void> => {
    if (child.exitCode === null && child.signalCode === null) {
      process.kill(-Number(child.pid), 'SIGKILL');
    }
    await exitPromise;
  };
  for await (const line of createInterface(child.stdout)) {
    const address = /http:\/\/127\.0\.0\.1:[\w/]+/.exec(line)?.[0];
    if (address) {
      child.stdout.resume();
      return { url: new URL(address), kill };
    }
  }
  throw new Error(
    `startServerProcess(): "${executable} ${args.join(' ')}" exited without printing a URL. Run it directly to see its stderr.`,
  );
}
