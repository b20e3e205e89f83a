import { defineConfig } from '@playwright/test';
import { getLaunchOptions } from './chromium.ts';

const port = process.env['E2E_PORT'] ?? '4291';
const baseURL = `http://127.0.0.1:${port}`;

export default defineConfig({
  testMatch: '*.e2e.ts',
  outputDir: '../test-results',
  reporter: 'list',
  timeout: 60_000,
  expect: { timeout: 20_000 },
  fullyParallel: true,
  // More than the two cores of CI, because the tests often wait for the scripted agent to stream.
  workers: 3,
  // Tests of tabs race real processes. One that passes only on its retry is reported as flaky.
  retries: 1,
  use: { baseURL, launchOptions: getLaunchOptions() },
  projects: [
    { name: 'chromium', testIgnore: 'firefox.e2e.ts' },
    { name: 'firefox', testMatch: ['storage/*.e2e.ts', 'firefox.e2e.ts'], grepInvert: /@chromium/ },
  ],
  webServer: {
    command: 'npm start',
    cwd: '../../..',
    url: baseURL,
    env: { PORT: port, OPENAI_BASE_URL: '' },
    reuseExistingServer: 'E2E_PORT' in process.env,
    timeout: 180_000,
  },
});
