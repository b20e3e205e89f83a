import { BaseHarness } from './base-harness';

/** Operates a `<ts-tool-card>` in a test. */
export class TsToolCardHarness extends BaseHarness {
  static hostSelector = 'ts-tool-card';

  async getTitle(): Promise<string> {
    return (await this.locatorFor('summary bdi')()).text();
  }

  getStatus(): Promise<string | null> {
    return this.getHostAttribute('data-status');
  }

  /** Expands the card, and returns the rendered input, or `null` if there is none. */
  async getInput(): Promise<string | null> {
    await this.expandDetails();
    return (await this.getTexts('dd:not(:last-child) pre'))[0] ?? null;
  }

  /** Expands the card, and returns the rendered output or error, or `null` if there is neither. */
  async getOutput(): Promise<string | null> {
    await this.expandDetails();
    return (await this.getTexts('dd:last-child pre'))[0] ?? null;
  }
}
