/* Measures the same reply through each Angular API, in Chromium. */
import { launchBrowser, openPage } from './browser-page.ts';
import { printApiResults, type ApiResult } from './measure-apis.ts';

const browser = await launchBrowser();
const page = await openPage(browser);
printApiResults('API overhead in Chromium', await page.evaluate<ApiResult[]>('measureApis()'));
await browser.close();
