import { EMPTY, Subscription, distinctUntilChanged, of, switchMap } from 'rxjs';
import { StreamError } from '../../errors/stream-error';
import { cloneJson } from '../../util/clone-json';
import { mergeJson } from '../../util/json';
import type { ConversationOptions } from '../conversation';
import type { Middleware } from '../middleware';
import type { Toolbox } from '../toolbox';
import { RegistrationStack } from './registration-stack';

/** Options that apply around those of every reference to a conversation. */
export type DefaultHooks = Pick<ConversationOptions, 'middleware' | 'getSendOptions'>;

/** The options of a shared conversation that follow the newest reference that gave them. */
export class SharedOptions {
  readonly #toolboxes = new RegistrationStack<Toolbox>();
  readonly #middlewareLists = new RegistrationStack<DefaultHooks['middleware']>();
  readonly #openReferences = new Set<DefaultHooks>();
  #getSendOptions: DefaultHooks['getSendOptions'];

  /** Creates the options that delegate to the registered ones. */
  toOptions(defaults: DefaultHooks): ConversationOptions {
    const toolbox$ = this.#toolboxes.active$;
    // Updated in place, because a delegating middleware would cost apps that have none.
    const middleware: Middleware[] = [];
    this.#middlewareLists.active$.subscribe((list = []) =>
      middleware.splice(0, Infinity, ...[defaults.middleware ?? [], list].flat()),
    );
    return {
      middleware,
      getSendOptions: () =>
        mergeJson(readSendOptions(defaults.getSendOptions), readSendOptions(this.#getSendOptions)),
      tools: {
        tools$: toolbox$.pipe(
          distinctUntilChanged(),
          switchMap((tools) => tools?.tools$ ?? of([])),
        ),
        startTurn: (host) => toolbox$.value?.startTurn(host),
        validateInput: (name, input) => toolbox$.value?.validateInput?.(name, input) ?? EMPTY,
      },
    };
  }

  register({ tools, middleware, getSendOptions }: ConversationOptions): Subscription {
    const subscription = new Subscription();
    subscription.add(this.#toolboxes.register(tools));
    subscription.add(this.#middlewareLists.register(middleware));
    const reference = { getSendOptions };
    this.#openReferences.add(reference);
    this.#updateSendOptions();
    subscription.add(() => {
      this.#openReferences.delete(reference);
      if (this.#openReferences.size) this.#updateSendOptions();
    });
    return subscription;
  }

  /** Unlike tools and middleware, a released reference's context must not reach another's message. */
  #updateSendOptions(): void {
    const references = [...this.#openReferences];
    this.#getSendOptions = references.findLast((item) => item.getSendOptions)?.getSendOptions;
  }
}

function readSendOptions(getSendOptions: DefaultHooks['getSendOptions']): Record<string, unknown> {
  const options = getSendOptions?.() ?? {};
  // The options of the default agent have the type `object`, which admits a Promise.
  if ('then' in options) {
    throw new StreamError('invalid_request', 'getSendOptions() must not return a Promise.');
  }
  return cloneJson(options) as Record<string, unknown>;
}
