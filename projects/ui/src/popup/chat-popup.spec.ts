import { Component, input } from '@angular/core';
import { aiSdk } from 'turnstream/ai-sdk';
import type { ConversationStore } from 'turnstream/angular';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { TsChatPopup } from 'turnstream/ui';
import { TsChatPopupHarness } from 'turnstream/ui/testing';
import { renderHarness, waitUntil } from '../../test/render';

@Component({ imports: [TsChatPopup], template: `<ts-chat-popup [chat]="chat()" />` })
class Host {
  readonly chat = input.required<ConversationStore>();
}

it('marks a reply as unread only if it ends while the panel is closed', async () => {
  const agent = ndjson({ endpoint: '/ndjson', fetch: scriptedAgent() });
  const { harness, chat } = await renderHarness(TsChatPopupHarness, { agent }, Host);
  expect([await harness.hasUnread(), document.querySelector('ts-chat')]).toEqual([false, null]);
  await chat.send('one');
  expect(await harness.hasUnread()).toBe(true);

  const chatHarness = await harness.open();
  expect(await (await chatHarness.getComposer()).isFocused()).toBe(true);
  await chat.send('two');
  await harness.close();
  expect([await harness.isOpen(), await harness.hasUnread()]).toEqual([false, false]);
});

it('announces a request and a reply from outside the dialog, only while it is closed', async () => {
  const script: Script = ({ results, text }) =>
    text === 'ask' && !results.length
      ? [{ type: 'approval', name: 'wipe', title: 'Sure?', input: {} }]
      : ['Done'];
  const agent = aiSdk({ endpoint: '/ai-sdk', fetch: scriptedAgent({ script }) });
  const { harness, chat } = await renderHarness(TsChatPopupHarness, { agent }, Host);
  const getAnnouncements = () =>
    Array.from(
      document.querySelectorAll('body > ts-announcer [aria-live]'),
      (region) => region.textContent,
    );
  await harness.open();
  await chat.send('one');
  await harness.close();
  expect(getAnnouncements()).toEqual(['', '']);

  void chat.send('ask');
  await waitUntil(() => expect(getAnnouncements()[1]).toBe('Your answer is needed: Sure?'));
  void chat.respond(chat.requests()[0]!.id, { approved: true });
  await waitUntil(() => expect(getAnnouncements()[0]).toBe('Assistant, new message'));
});
