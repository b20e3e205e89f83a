import { computed, effect, signal, untracked, type EffectRef, type Injector } from '@angular/core';
import type { ControlledContent, Controller, Patcher, VirtualNode } from './virtual-node';

type Render = () => readonly VirtualNode[];

/** Renders again when a signal that `render` reads changes, without visiting any other element. */
export function createReactiveContent(injector: Injector, render: Render): ControlledContent {
  return {
    key: ReactiveController,
    input: render,
    createController: (element, patcher) => new ReactiveController(element, patcher, injector),
  };
}

class ReactiveController implements Controller<Render> {
  readonly #element: Element;
  readonly #patcher: Patcher;
  readonly #render = signal<Render>(() => []);
  readonly #nodes = computed(() => this.#render()());
  readonly #effect: EffectRef;
  #appliedNodes: readonly VirtualNode[] | undefined;

  constructor(element: Element, patcher: Patcher, injector: Injector) {
    this.#element = element;
    this.#patcher = patcher;
    this.#effect = effect(() => this.#patch(), { injector, manualCleanup: true });
  }

  update(render: Render): void {
    this.#render.set(render);
    this.#patch();
  }

  destroy(): void {
    this.#effect.destroy();
  }

  #patch(): void {
    const nodes = this.#nodes();
    if (nodes === this.#appliedNodes) return;
    this.#appliedNodes = nodes;
    untracked(() => this.#patcher.patchChildren(this.#element, nodes));
  }
}
