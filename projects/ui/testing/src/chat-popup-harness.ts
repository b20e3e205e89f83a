import { BaseHarness } from './base-harness';
import { TsChatHarness } from './chat-harness';

/** Operates a `<ts-chat-popup>` in a test. */
export class TsChatPopupHarness extends BaseHarness {
  static hostSelector = 'ts-chat-popup';

  readonly #getLauncher = this.locatorFor('.ts-launcher');

  async isOpen(): Promise<boolean> {
    return (await (await this.#getLauncher()).getAttribute('aria-expanded')) === 'true';
  }

  /** Opens the panel if it is closed, and returns its chat. */
  async open(): Promise<TsChatHarness> {
    if (!(await this.isOpen())) await (await this.#getLauncher()).click();
    return this.locatorFor(TsChatHarness)();
  }

  async close(): Promise<void> {
    if (await this.isOpen()) await (await this.locatorFor('.ts-popup-close')()).click();
  }

  async hasUnread(): Promise<boolean> {
    return !!(await this.locatorForOptional('.ts-unread')());
  }
}
