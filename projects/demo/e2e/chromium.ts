import type { LaunchOptions } from '@playwright/test';
import { findExecutable } from './find-executable.ts';

/** Selects the executable: `CHROMIUM`, then a Chromium on `PATH`, then Playwright's bundled one. */
export function getLaunchOptions(...args: string[]): LaunchOptions {
  return {
    executablePath:
      process.env['CHROMIUM'] ?? findExecutable('chromium', 'chromium-browser', 'google-chrome'),
    args: ['--disable-background-networking', ...args],
  };
}
