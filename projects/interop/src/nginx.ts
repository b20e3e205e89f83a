import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

export interface Nginx {
  readonly origin: string;
  stop(): Promise<void>;
}

const TEMP_PATH_KINDS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

/** Starts nginx on loopback as a reverse proxy with default settings, apart from `directives`. */
export async function startNginx(upstreamOrigin: string, directives = ''): Promise<Nginx> {
  const directory = await mkdtemp(join(tmpdir(), 'turnstream-nginx-'));
  // Under root, the worker runs as another user.
  await chmod(directory, 0o755);
  const port = await findFreePort();
  const config = `
    daemon off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${TEMP_PATH_KINDS.map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
      server {
        listen 127.0.0.1:${port};
        location = /ready { return 204; }
        location / { proxy_pass ${upstreamOrigin}; ${directives} }
      }
    }`;
  await writeFile(join(directory, 'nginx.conf'), config);
  const child = spawn('nginx', ['-p', directory, '-c', 'nginx.conf', '-e', 'error.log'], {
    // Debian installs it in a directory that is only on root's PATH.
    env: { ...process.env, PATH: `${process.env['PATH']}:/usr/sbin` },
    stdio: 'inherit',
  });
  await once(child, 'spawn');
  const exitPromise = once(child, 'exit');
  const origin = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${origin}/ready`).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error(`nginx exited. See ${directory}/error.log.`);
    await setTimeout(20);
  }
  return {
    origin,
    async stop() {
      child.kill();
      await exitPromise;
      await rm(directory, { recursive: true });
    },
  };
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
