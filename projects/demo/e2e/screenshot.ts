import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { createApp } from '../server/app.ts';
import { buildApp } from '../server/build.ts';
import { ChatDriver } from './chat-driver.ts';
import { getLaunchOptions } from './chromium.ts';
import { startServer } from './test-server.ts';

/* Generates docs/screenshot.png for the README. */

buildApp();
const server = await startServer(createApp().fetch);
const browser = await chromium.launch(getLaunchOptions());
try {
  const page = await browser.newPage({
    baseURL: server.url,
    viewport: { width: 1400, height: 1050 },
    deviceScaleFactor: 1.25,
  });
  const chat = new ChatDriver(page);
  await chat.open('ai-sdk');
  await chat.send('What is the weather in Lisbon?');
  await chat.waitForCompletion();
  await chat.send('Book a train trip for Friday');
  await chat.getButton('Approve').waitFor();
  await page.screenshot({
    path: join(import.meta.dirname, '../../../docs/screenshot.png'),
    animations: 'disabled',
  });
} finally {
  await browser.close();
  server.close();
}
