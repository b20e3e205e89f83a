import { BaseHarness, selectByName } from './base-harness';
import { TsComposerHarness } from './composer-harness';
import { TsMessageHarness, type MessageHarnessFilters } from './message-harness';
import { TsNoticeHarness } from './notice-harness';
import { TsRequestHarness } from './request-harness';

const SUGGESTION_SELECTOR = 'ts-suggestions button';

/**
 * Operates a `<ts-chat>` in a test.
 *
 * @example
 * const chat = await TestbedHarnessEnvironment.loader(fixture).getHarness(TsChatHarness);
 * await chat.send('Hello');
 */
export class TsChatHarness extends BaseHarness {
  static hostSelector = 'ts-chat';

  readonly getComposer = this.locatorFor(TsComposerHarness);
  readonly getNotice = this.locatorFor(TsNoticeHarness);
  readonly getRequests = this.locatorForAll(TsRequestHarness);

  /** Returns the rendered messages, oldest first. */
  getMessages(filters: MessageHarnessFilters = {}): Promise<TsMessageHarness[]> {
    return this.locatorForAll(TsMessageHarness.with(filters))();
  }

  /** Enters `text` and clicks Send. It does not wait for the reply. */
  async send(text: string): Promise<void> {
    const composer = await this.getComposer();
    await composer.setText(text);
    await composer.send();
  }

  getSuggestions(): Promise<string[]> {
    return this.getTexts(SUGGESTION_SELECTOR);
  }

  async selectSuggestion(label: string): Promise<void> {
    const chips = await this.locatorForAll(SUGGESTION_SELECTOR)();
    await selectByName(chips, await this.getSuggestions(), label, 'suggestion').click();
  }

  /** Whether the waiting indicator is shown. */
  async isWaiting(): Promise<boolean> {
    return !!(await this.locatorForOptional('ts-waiting')());
  }
}
