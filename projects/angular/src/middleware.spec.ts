import { Component, InjectionToken, inject, input } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import type { Middleware } from 'turnstream';
import { aiSdk } from 'turnstream/ai-sdk';
import { scriptedAgent } from 'turnstream/testing';
import { injectConversation, provideTurnstream } from './index';

const LOG = new InjectionToken<string[]>('log', { factory: () => [] });

const createLogger =
  (getName: () => string): Middleware =>
  (request, next) => {
    inject(LOG).push(getName());
    return next(request);
  };

@Component({ template: '' })
class OrderPage {
  readonly orderId = input('');
  readonly chat = injectConversation({
    id: 'support',
    middleware: createLogger(() => this.orderId()),
    getSendOptions: () => ({ body: { orderId: this.orderId() } }),
  });
}

function createPage(orderId: string) {
  const fixture = TestBed.createComponent(OrderPage);
  fixture.componentRef.setInput('orderId', orderId);
  return { fixture, chat: fixture.componentInstance.chat };
}

function configureApp() {
  const server = scriptedAgent();
  const agent = aiSdk({ endpoint: '/ai-sdk', fetch: server });
  TestBed.configureTestingModule({
    providers: [provideTurnstream(agent, { middleware: [createLogger(() => 'app')] })],
  });
  return () => server.requests.map(({ body }) => (JSON.parse(body) as { orderId: string }).orderId);
}

it("runs the app's middleware around the conversation's, also after the component is destroyed", async () => {
  const getOrderIds = configureApp();
  const { fixture, chat } = createPage('a');
  void chat.send('1');
  const queuedTurn = chat.send('2');
  fixture.componentRef.setInput('orderId', 'b');
  fixture.destroy();
  await queuedTurn;
  expect(TestBed.inject(LOG)).toEqual(['app', 'a', 'app', 'b']);
  expect(getOrderIds()).toEqual(['a', 'a']);
});

it('takes the options of the newest component that gave any', async () => {
  const getOrderIds = configureApp();
  createPage('a').fixture.destroy();
  const { chat } = createPage('b');
  TestBed.runInInjectionContext(() => injectConversation({ id: 'support' }));
  await chat.send('1');
  expect(TestBed.inject(LOG)).toEqual(['app', 'b']);
  expect(getOrderIds()).toEqual(['b']);
});
