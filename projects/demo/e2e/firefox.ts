import { launch, type Browser } from 'puppeteer-core';
import { findExecutable } from './find-executable.ts';

/**
 * Launches `FIREFOX`, or a Firefox on `PATH`, through WebDriver BiDi. Playwright's BiDi client
 * sends commands that no released Firefox has, so this uses Puppeteer.
 */
export function launchFirefox(preferences: Record<string, unknown> = {}): Promise<Browser> {
  const executablePath = process.env['FIREFOX'] ?? findExecutable('firefox-esr', 'firefox');
  if (!executablePath) throw new Error('launchFirefox(): install Firefox, or set FIREFOX.');
  return launch({
    browser: 'firefox',
    executablePath,
    extraPrefsFirefox: { 'network.proxy.type': 0, ...preferences },
  });
}
