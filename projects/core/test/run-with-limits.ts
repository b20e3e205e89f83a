import { execFileSync } from 'node:child_process';

/** Runs a script in a process with a heap of 256 MB, and returns the lines that it prints. */
export function runWithLimits(path: string, timeoutMs: number): string[] {
  // Bundled, so that it runs the sources and not the last build. esbuild's API fails in jsdom.
  const bundle = execFileSync('npx', ['esbuild', '--bundle', path], { maxBuffer: 2 ** 26 });
  const output = execFileSync(process.execPath, ['--max-old-space-size=256'], {
    input: bundle,
    encoding: 'utf8',
    timeout: timeoutMs,
  });
  return output.trim().split('\n');
}
