import {
  DestroyRef,
  Injector,
  NgZone,
  Service,
  assertInInjectionContext,
  inject,
  runInInjectionContext,
} from '@angular/core';
import { BehaviorSubject } from 'rxjs';
import type { Tool, ToolSource } from 'turnstream';

@Service()
class PageToolRegistry {
  readonly tools$ = new BehaviorSubject<readonly Tool[]>([]);
}

/**
 * Returns the tools registered with `offerTool()`, as a source for `toolbox()`. Like a
 * conversation, the source outlives any single component.
 *
 * @example
 * readonly chat = injectConversation({ tools: toolbox(injectPageTools()) });
 */
export function injectPageTools(): ToolSource {
  assertInInjectionContext(injectPageTools);
  return inject(PageToolRegistry).tools$.asObservable();
}

/**
 * Registers `tool` for the lifetime of the current component or injector. Its `execute` may call
 * `inject()`.
 */
export function offerTool(tool: Tool): void {
  assertInInjectionContext(offerTool);
  const [{ tools$ }, injector, zone] = [inject(PageToolRegistry), inject(Injector), inject(NgZone)];
  const boundTool: Tool = {
    ...tool,
    execute: (input, context) =>
      zone.run(() => runInInjectionContext(injector, () => tool.execute(input, context))),
  };
  tools$.next([...tools$.value, boundTool]);
  inject(DestroyRef).onDestroy(() =>
    tools$.next(tools$.value.filter((registeredTool) => registeredTool !== boundTool)),
  );
}
