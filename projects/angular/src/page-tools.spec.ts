import { Component, InjectionToken, inject } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { defineTool, getToolCalls, toolbox } from 'turnstream';
import { DONE, createTestAgent } from '../../core/test/test-agent';
import { Conversations, injectConversation, injectPageTools, offerTool } from './index';

const BASKET = new InjectionToken<string[]>('basket');

@Component({
  template: '',
  providers: [{ provide: BASKET, useValue: ['tea'] }],
})
class Basket {
  constructor() {
    offerTool(
      defineTool({
        name: 'empty',
        description: 'Empties it.',
        execute: () => inject(BASKET).splice(0),
      }),
    );
  }
}

it("registers a component's tool for its lifetime, and runs it in its injector once approved", async () => {
  const flushTasks = () => new Promise((resolve) => setTimeout(resolve));
  const { agent, runs } = createTestAgent();
  const chat = TestBed.runInInjectionContext(() =>
    injectConversation({ agent, tools: toolbox(injectPageTools()) }),
  );
  const fixture = TestBed.createComponent(Basket);
  expect(chat.tools()).toMatchObject([{ name: 'empty' }]);

  chat.send('Empty my basket');
  await flushTasks();
  runs[0]!.emit(
    { type: 'call', call: { id: 'c', name: 'empty', input: {}, status: 'queued' } },
    DONE,
  );
  await flushTasks();
  await chat.respond(chat.requests()[0]!.id, { approved: true });
  await flushTasks();
  expect(getToolCalls(chat.messages())).toMatchObject([{ status: 'success', output: ['tea'] }]);

  fixture.destroy();
  expect(chat.tools()).toEqual([]);
});

it('uses the tools of the most recent caller that opened the conversation with tools', async () => {
  const { agent, runs } = createTestAgent();
  const openWithTool = (name?: string) =>
    TestBed.inject(Conversations).open({
      agent,
      id: 'c',
      tools: name
        ? toolbox([defineTool({ name, description: name, execute: () => name })])
        : undefined,
    });
  const chat = openWithTool();
  const getSentToolNames = async () => {
    const turn = chat.send('Hi');
    await new Promise((resolve) => setTimeout(resolve));
    runs.at(-1)!.emit(DONE);
    await turn;
    return runs.at(-1)!.request.tools.map(({ name }) => name);
  };
  expect(await getSentToolNames()).toEqual([]);
  const [first, second] = [openWithTool('first'), openWithTool('second'), openWithTool()];
  expect(await getSentToolNames()).toEqual(['second']);
  second.close();
  expect(await getSentToolNames()).toEqual(['first']);
  first.close();
  expect(await getSentToolNames()).toEqual(['first']);
});
