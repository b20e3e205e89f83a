import { HarnessPredicate, type BaseHarnessFilters } from '@angular/cdk/testing';
import { BaseHarness, enterText } from './base-harness';
import { TsToolCardHarness } from './tool-card-harness';

/** Selects messages by their role or text. */
export interface MessageHarnessFilters extends BaseHarnessFilters {
  role?: 'user' | 'assistant' | 'system';
  text?: string | RegExp;
}

/** Operates a `<ts-message>` in a test. */
export class TsMessageHarness extends BaseHarness {
  static hostSelector = 'ts-message';

  static with(filters: MessageHarnessFilters = {}): HarnessPredicate<TsMessageHarness> {
    return new HarnessPredicate(TsMessageHarness, filters)
      .addOption('role', filters.role, async (harness, role) => (await harness.getRole()) === role)
      .addOption('text', filters.text, (harness, text) =>
        HarnessPredicate.stringMatches(harness.getText(), text),
      );
  }

  readonly getToolCards = this.locatorForAll(TsToolCardHarness);

  getRole(): Promise<string | null> {
    return this.getHostAttribute('data-role');
  }

  getStatus(): Promise<string | null> {
    return this.getHostAttribute('data-status');
  }

  /** Returns the rendered text parts, with a line break between two. */
  async getText(): Promise<string> {
    return (await this.getTexts('.ts-part[data-type=text]')).join('\n');
  }

  /** Returns `null` while the editor is closed. */
  async getEditorText(): Promise<string | null> {
    const textarea = await this.locatorForOptional('ts-editor textarea')();
    return textarea && textarea.getProperty<string>('value');
  }

  /** Opens the editor if it is closed, and replaces its text. */
  async setEditorText(text: string): Promise<void> {
    await (await this.locatorForOptional('.ts-edit')())?.click();
    await enterText(await this.locatorFor('ts-editor textarea')(), text);
  }

  async submitEdit(): Promise<void> {
    await (await this.locatorFor('ts-editor .ts-primary')()).click();
  }

  async regenerate(): Promise<void> {
    await (await this.locatorFor('.ts-regenerate')()).click();
  }
}
