import { BaseHarness, enterText, selectByName } from './base-harness';

/** Operates a `<ts-request>` in a test. */
export class TsRequestHarness extends BaseHarness {
  static hostSelector = 'ts-request';

  async getTitle(): Promise<string> {
    return (await this.locatorFor('.ts-request-title')()).text();
  }

  /** Returns an approval's arguments as they are shown, as `[label, value]` pairs. */
  async getArguments(): Promise<[string, string][]> {
    const labels = await this.getTexts('ts-arguments dt');
    const values = await this.getTexts('ts-arguments dd');
    return labels.map((label, index) => [label, values[index] ?? '']);
  }

  /** Expands an approval's exact arguments, and returns their rendered text. */
  async getExactArguments(): Promise<string> {
    if (await this.locatorForOptional('details')()) await this.expandDetails();
    return (await this.locatorFor('ts-arguments pre')()).text();
  }

  /**
   * Sets a question's field, or an argument in an approval's open editor. `value` is a text, a
   * checkbox's state, or the labels of one or more options.
   */
  async setField(label: string, value: string | boolean | readonly string[]): Promise<void> {
    const controls = await this.locatorForAll('label > :is(input, select, textarea)')();
    const control = selectByName(controls, await this.getTexts('label > span'), label, 'field');
    if (typeof value === 'boolean') {
      if ((await control.getProperty<boolean>('checked')) !== value) await control.click();
    } else if (typeof value !== 'string' || (await control.matchesSelector('select'))) {
      const labels = await this.getTexts(`[name=${await control.getAttribute('name')}] option`);
      await control.selectOptions(
        ...[value].flat().map((name) => selectByName([...labels.keys()], labels, name, 'option')),
      );
    } else {
      await enterText(control, value);
    }
    // The harness's own events do not bubble to the form, which saves the draft.
    await (await this.locatorForOptional('form')())?.dispatchEvent('input');
  }

  /** Approves an approval, or answers a question. */
  async submit(): Promise<void> {
    await (await this.locatorFor('.ts-request-actions .ts-primary')()).click();
  }

  async decline(): Promise<void> {
    await (await this.locatorFor('.ts-request-decline')()).click();
  }
}
