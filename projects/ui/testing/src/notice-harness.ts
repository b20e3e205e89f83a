import { BaseHarness } from './base-harness';

/** Operates a `<ts-notice>` in a test. */
export class TsNoticeHarness extends BaseHarness {
  static hostSelector = 'ts-notice';

  /** Returns `reconnecting`, `error`, `unfinished` or `truncated`, or `null` if nothing is shown. */
  getKind(): Promise<string | null> {
    return this.getHostAttribute('data-kind');
  }

  async getText(): Promise<string> {
    return (await this.getTexts('p')).join('\n');
  }
}
