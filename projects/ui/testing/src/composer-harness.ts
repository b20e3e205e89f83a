import { TestKey } from '@angular/cdk/testing';
import { BaseHarness, enterText } from './base-harness';

/** Operates a `<ts-composer>` in a test. */
export class TsComposerHarness extends BaseHarness {
  static hostSelector = 'ts-composer';

  readonly #getTextarea = this.locatorFor('textarea');

  async getText(): Promise<string> {
    return (await this.#getTextarea()).getProperty<string>('value');
  }

  async setText(text: string): Promise<void> {
    await enterText(await this.#getTextarea(), text);
  }

  async isFocused(): Promise<boolean> {
    return (await this.#getTextarea()).isFocused();
  }

  async send(): Promise<void> {
    await (await this.locatorFor('.ts-send')()).click();
  }

  async pressEnter(): Promise<void> {
    await (await this.#getTextarea()).sendKeys(TestKey.ENTER);
  }

  async stop(): Promise<void> {
    await (await this.locatorFor('.ts-stop')()).click();
  }

  /** Drops `files` on the composer. It needs the TestBed environment. */
  async attachFiles(files: readonly File[]): Promise<void> {
    const frame = await this.locatorFor('.ts-composer-frame')();
    // `EventData` is limited to JSON, but TestBed assigns any value to the event.
    await frame.dispatchEvent('drop', { dataTransfer: { types: ['Files'], files } as never });
  }

  getFileNames(): Promise<string[]> {
    return this.getTexts('li bdi');
  }

  /** Returns why each of the last added files was refused. */
  getFileErrors(): Promise<string[]> {
    return this.getTexts('.ts-error');
  }
}
