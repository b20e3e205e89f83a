import { ReplaySubject } from 'rxjs';
import { openConversation } from 'turnstream';
import { scriptedAgent } from 'turnstream/testing';
import { getRejection, summarizeMessages, waitUntil } from '../../../test/helpers';
import { runtime } from './index';

it('renders a running turn without a stream, and a conversation opened from that state joins it', async () => {
  const reply$ = new ReplaySubject<string>();
  const server = scriptedAgent({ script: () => reply$ });
  const agent = runtime({ endpoint: '/runtime', fetch: server });
  const sender = openConversation(agent);
  sender.send('Hi');
  reply$.next('Hel');
  const { id } = await waitUntil(sender.state$, ({ messages }) => messages[1]);
  sender.close();

  const state = await waitUntil(
    openConversation(agent, { id: id!, live: false }).state$,
    ({ connection }) => connection === 'idle',
  );
  expect([summarizeMessages(state.messages), server.openStreams]).toEqual([
    ['user complete: Hi'],
    0,
  ]);
  const chat = openConversation(agent, { id: id!, state });
  await waitUntil(chat.state$, ({ busy }) => busy);
  reply$.next('lo');
  reply$.complete();
  expect(summarizeMessages((await waitUntil(chat.state$, ({ busy }) => !busy)).messages)).toEqual([
    'user complete: Hi',
    'assistant complete: Hello',
  ]);
});

it('has nothing to retry after a refresh loads the reply to a send whose response was lost', async () => {
  const server = scriptedAgent();
  const chat = openConversation(runtime({ endpoint: '/runtime', fetch: server }), {
    reconnect: false,
  });
  await chat.send('A');
  server.loseResponse({ method: 'POST' });
  await getRejection(chat.send('B'));
  chat.refresh();
  await waitUntil(
    chat.state$,
    ({ connection, messages }) => connection === 'idle' && messages.length === 4,
  );
  expect(chat.retry()).toBeUndefined();
});
