import { isPlatformBrowser } from '@angular/common';
import {
  DOCUMENT,
  Injector,
  PLATFORM_ID,
  Service,
  inject,
  untracked,
  type Signal,
} from '@angular/core';
import { pendingUntilEvent, toSignal } from '@angular/core/rxjs-interop';
import { defer, fromEvent, retry } from 'rxjs';

/** Loads each optional module once per application, on first use. */
@Service()
export class LazyModules {
  readonly #injector = inject(Injector);
  readonly #window = isPlatformBrowser(inject(PLATFORM_ID)) ? inject(DOCUMENT).defaultView : null;
  readonly #modules = new Map<() => Promise<unknown>, Signal<unknown>>();

  /**
   * Returns the result of `load`, or `undefined` until it resolves. It reads a signal.
   * A server loads nothing, so that its HTML equals the browser's first render.
   */
  read<Module>(load: () => Promise<Module>): Module | undefined {
    const window = this.#window;
    if (!window) return undefined;
    let module = this.#modules.get(load);
    if (!module) {
      const injector = this.#injector;
      module = untracked(() =>
        toSignal(
          defer(load).pipe(
            pendingUntilEvent(injector),
            retry({ delay: () => fromEvent(window, 'online') }),
          ),
          { injector },
        ),
      );
      this.#modules.set(load, module);
    }
    return module() as Module | undefined;
  }
}
