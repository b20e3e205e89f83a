import { expect, type Locator, type Page } from '@playwright/test';

/** A page object that drives `<ts-chat>` through user interactions. */
export class ChatDriver {
  readonly page: Page;
  readonly textbox: Locator;
  readonly thread: Locator;
  readonly replies: Locator;
  readonly reply: Locator;
  readonly alert: Locator;

  constructor(page: Page) {
    this.page = page;
    this.textbox = page.getByRole('textbox', { name: 'Message' });
    this.thread = page.getByRole('region', { name: 'Conversation' });
    this.replies = page.getByRole('article', { name: 'Agent' });
    this.reply = this.replies.last();
    this.alert = page.locator('ts-notice').getByRole('alert');
  }

  async open(protocol: string, query: Record<string, string> = {}): Promise<void> {
    await this.page.goto(`/chat?${new URLSearchParams({ protocol, ...query }).toString()}`);
  }

  /** Opens the AI SDK chat, and stubs every reply with `chunks`. */
  async openWithReply(chunks: readonly object[]): Promise<void> {
    const body = [{ type: 'start' }, ...chunks, { type: 'finish' }]
      .map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`)
      .join('');
    await this.page.route('**/api/agents/ai-sdk', (route) =>
      route.fulfill({ contentType: 'text/event-stream', body }),
    );
    await this.open('ai-sdk');
  }

  getButton(name: string): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  async send(text: string): Promise<void> {
    await this.textbox.fill(text);
    await this.textbox.press('Enter');
  }

  async attachFile(name: string): Promise<void> {
    const fileChooser = this.page.waitForEvent('filechooser');
    await this.getButton('Attach files').click();
    await (await fileChooser).setFiles({ name, mimeType: 'image/png', buffer: Buffer.from('Hi') });
  }

  /** Requests a reply that streams for several seconds, and waits for its first text. */
  async startStory(): Promise<void> {
    await this.send('Tell me a story');
    await expect(this.reply).toContainText('The keeper');
  }

  async waitForCompletion(): Promise<void> {
    await expect(this.reply).toHaveAttribute('data-status', 'complete');
    await expect(this.getButton('Stop')).toBeHidden();
  }
}
