import type { ComponentHarness, ComponentHarnessConstructor } from '@angular/cdk/testing';
import { TestbedHarnessEnvironment } from '@angular/cdk/testing/testbed';
import { reflectComponentType, type Provider, type Type } from '@angular/core';
import { TestBed, type ComponentFixture } from '@angular/core/testing';
import {
  injectConversation,
  type ConversationStore,
  type ConversationStoreOptions,
} from 'turnstream/angular';
import { TsChat } from 'turnstream/ui';
import { TsChatHarness } from 'turnstream/ui/testing';

const TIMEOUT_MS = 5000;

/** Queries a rendered component's markup, and operates the components that have no harness. */
export class Screen<Instance = unknown> {
  readonly root: HTMLElement;

  constructor(readonly fixture: ComponentFixture<Instance>) {
    this.root = fixture.nativeElement as HTMLElement;
  }

  setInputs(inputs: object): void {
    for (const [name, value] of Object.entries(inputs)) {
      this.fixture.componentRef.setInput(name, value);
    }
    TestBed.tick();
  }

  /** Returns the harness of the component itself, or else the first in its template. */
  getHarness<Harness extends ComponentHarness>(
    harnessType: ComponentHarnessConstructor<Harness>,
  ): Promise<Harness> {
    const { fixture } = this;
    return reflectComponentType(fixture.componentRef.componentType)?.selector ===
      harnessType.hostSelector
      ? TestbedHarnessEnvironment.harnessForFixture(fixture, harnessType)
      : TestbedHarnessEnvironment.loader(fixture).getHarness(harnessType);
  }

  get text(): string {
    TestBed.tick();
    return this.root.textContent;
  }

  queryAll<ElementType extends HTMLElement>(selector: string): ElementType[] {
    TestBed.tick();
    return [...this.root.querySelectorAll<ElementType>(selector)];
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
  query<ElementType extends HTMLElement>(selector: string): ElementType {
    const [element] = this.queryAll<ElementType>(selector);
    if (!element) throw new Error(`query(): no element matches selector "${selector}".`);
    return element;
  }

  findButton(name: string): HTMLElement | undefined {
    return this.queryAll('button').find(
      (button) => (button.getAttribute('aria-label') ?? button.textContent.trim()) === name,
    );
  }

  click(name: string): void {
    const button = this.findButton(name);
    if (!button) throw new Error(`click(): no button has the name "${name}".`);
    button.click();
  }
}

export function render<Instance>(component: Type<Instance>, inputs: object): Screen<Instance> {
  const screen = new Screen(TestBed.createComponent(component));
  screen.setInputs(inputs);
  return screen;
}

/** Renders `component` with a conversation, and returns the first harness of `harnessType`. */
export async function renderHarness<Harness extends ComponentHarness>(
  harnessType: ComponentHarnessConstructor<Harness>,
  options: ConversationStoreOptions,
  component: Type<unknown> = TsChat,
): Promise<{ harness: Harness; screen: Screen; chat: ConversationStore }> {
  const chat = TestBed.runInInjectionContext(() => injectConversation(options));
  const screen = render(component, { chat });
  return { harness: await screen.getHarness(harnessType), screen, chat };
}

export function renderChat(
  options: ConversationStoreOptions,
  component?: Type<unknown>,
): ReturnType<typeof renderHarness<TsChatHarness>> {
  return renderHarness(TsChatHarness, options, component);
}

export function configureProviders(...providers: Provider[]): void {
  TestBed.configureTestingModule({ providers });
}

/** Retries `assert` until it passes, or rethrows its error after `TIMEOUT_MS`. */
export async function waitUntil(assert: () => unknown): Promise<void> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      await assert();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  }
}
