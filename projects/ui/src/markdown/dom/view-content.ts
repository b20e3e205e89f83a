import { ApplicationRef, signal, type Injector, type Signal, type ViewRef } from '@angular/core';
import type { ControlledContent } from './virtual-node';

export interface CreatedView {
  readonly view: ViewRef;
  readonly rootNodes: readonly Node[];
}

/**
 * Renders an Angular view, which is kept for as long as `key` is the same.
 *
 * The view is attached to the application and not to a view container: hydration requires the nodes
 * of a container's views to be next to its anchor, and these are elsewhere.
 *
 * @param createView - Receives a signal of the latest `input`.
 */
export function createViewContent<Input>(
  injector: Injector,
  key: object,
  input: Input,
  createView: (input: Signal<Input>) => CreatedView,
): ControlledContent {
  const content: ControlledContent<Input> = {
    key,
    input,
    createController(element, patcher) {
      patcher.patchChildren(element, []);
      const latestInput = signal(input);
      const { view, rootNodes } = createView(latestInput);
      injector.get(ApplicationRef).attachView(view);
      for (const node of rootNodes) element.appendChild(node);
      view.detectChanges();
      return { update: (value) => latestInput.set(value), destroy: () => view.destroy() };
    },
  };
  return content;
}
