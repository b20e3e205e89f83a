import {
  Injector,
  createEnvironmentInjector,
  runInInjectionContext,
  type EnvironmentInjector,
} from '@angular/core';
import { textOf } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import {
  Conversations,
  injectConversation,
  provideAgentFetch,
  provideTurnstream,
} from 'turnstream/angular';
import { runConversation } from '../src/protocols/run-conversation';
import { measureApis, type ApiResult } from '../src/measure-apis';
import { ENDPOINT, type ClientRunner } from '../src/fixture';

/** Compares the service and the signal store, which both use `HttpClient`, with a core conversation. */
export function measureAngularApis(rootInjector: EnvironmentInjector): Promise<ApiResult[]> {
  const withRouteInjector =
    (run: (routeInjector: EnvironmentInjector) => Promise<string>): ClientRunner =>
    ({ fetch }) => {
      const providers = [
        provideTurnstream(aiSdk({ endpoint: ENDPOINT })),
        provideAgentFetch(fetch),
      ];
      const routeInjector = createEnvironmentInjector(providers, rootInjector);
      return run(routeInjector).finally(() => routeInjector.destroy());
    };
  return measureApis({
    conversation: (fixture) =>
      runConversation(aiSdk({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
    '`Conversations`, through `HttpClient`': withRouteInjector(async (routeInjector) => {
      const chat = routeInjector.get(Conversations).open();
      const subscription = chat.state$.subscribe();
      const { text } = await chat.send('Hi');
      subscription.unsubscribe();
      chat.close();
      return text;
    }),
    'signal store, through `HttpClient`': withRouteInjector(async (routeInjector) => {
      const store = runInInjectionContext(routeInjector.get(Injector), () => injectConversation());
      await store.send('Hi');
      return textOf(store.messages().slice(1));
    }),
  });
}
