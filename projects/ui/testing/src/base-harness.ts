import { ContentContainerComponentHarness, parallel, type TestElement } from '@angular/cdk/testing';

/** The queries that all harnesses share. `getHarness()` finds the content of an app's templates. */
export abstract class BaseHarness extends ContentContainerComponentHarness {
  /** Returns each button's accessible name. */
  async getButtonNames(): Promise<string[]> {
    const buttons = await this.locatorForAll('button')();
    return parallel(() =>
      buttons.map(async (button) => (await button.getAttribute('aria-label')) ?? button.text()),
    );
  }

  /** Clicks the first button with this accessible name. */
  async clickButton(name: string): Promise<void> {
    const buttons = await this.locatorForAll('button')();
    await selectByName(buttons, await this.getButtonNames(), name, 'button').click();
  }

  protected async getTexts(selector: string): Promise<string[]> {
    const elements = await this.locatorForAll(selector)();
    return parallel(() => elements.map((element) => element.text()));
  }

  /** Expands the first `<details>`, if it is collapsed. */
  protected async expandDetails(): Promise<void> {
    const details = await this.locatorFor('details')();
    if (!(await details.getProperty<boolean>('open'))) {
      await (await this.locatorFor('summary')()).click();
    }
    // The native event is dispatched in a later task.
    await details.dispatchEvent('toggle');
  }

  protected async getHostAttribute(name: string): Promise<string | null> {
    return (await this.host()).getAttribute(name);
  }
}

/** Returns the item at the index of `name` in `names`, or throws an error that lists them. */
export function selectByName<Item>(
  items: readonly Item[],
  names: readonly string[],
  name: string,
  kind: string,
): Item {
  const item = items[names.indexOf(name)];
  if (item !== undefined) return item;
  throw new Error(`No ${kind} has the name "${name}". The names are ${JSON.stringify(names)}.`);
}

export async function enterText(control: TestElement, text: string): Promise<void> {
  await control.setInputValue(text);
  await control.dispatchEvent('input');
}
