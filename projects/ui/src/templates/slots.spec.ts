import { Component, input } from '@angular/core';
import { NEVER } from 'rxjs';
import { aiSdk } from 'turnstream/ai-sdk';
import type { ConversationStore } from 'turnstream/angular';
import { scriptedAgent, type Script } from 'turnstream/testing';
import {
  TsChat,
  TsComposerActionsTemplate,
  TsFeedback,
  TsMessageFooterTemplate,
  TsMessageHeaderTemplate,
  TsPartTemplate,
  TsRequest,
  TsRequestTemplate,
} from 'turnstream/ui';
import { renderChat, waitUntil } from '../../test/render';

const recordRating = jest.fn();

@Component({
  imports: [
    TsChat,
    TsComposerActionsTemplate,
    TsFeedback,
    TsMessageFooterTemplate,
    TsMessageHeaderTemplate,
    TsPartTemplate,
    TsRequest,
    TsRequestTemplate,
  ],
  template: `
    <ts-chat [chat]="chat()" [suggestions]="['One', { label: 'Two', prompt: 'Second' }]">
      <ng-template tsMessageHeader let-message
        ><output>{{ message.role }}</output></ng-template
      >
      <ng-template tsMessageHeader role="assistant"><output>Bot</output></ng-template>
      <ng-template tsPart="text" role="user" let-part
        ><output>{{ part.text }}!</output></ng-template
      >
      <ng-template tsMessageFooter role="assistant"
        ><ts-feedback (ratingChange)="recordRating($event)"
      /></ng-template>
      <ng-template tsComposerActions let-text
        ><button>Count {{ text.length }}</button></ng-template
      >
      <ng-template tsRequest let-request let-respond="respond">
        <ts-request [request]="request" (answered)="respond($event)"
          ><button>Help</button></ts-request
        >
      </ng-template>
      <ng-template tsRequest="refund" let-respond="respond">
        <button (click)="respond({ approved: true })">Refund</button>
      </ng-template>
    </ts-chat>
  `,
})
class Host {
  readonly chat = input.required<ConversationStore>();
  readonly recordRating = recordRating;
}

function renderHost(script?: Script) {
  const agent = aiSdk({ endpoint: '/ai-sdk', fetch: scriptedAgent({ script }) });
  return renderChat({ agent }, Host);
}

it("renders a role's own header and part template before the general ones", async () => {
  const { harness, chat } = await renderHost();
  await chat.send('Hi');
  expect(await harness.getMessages({ text: 'You said: Hi' })).toHaveLength(1);
  const texts = Array.from(document.querySelectorAll('output'), ({ textContent }) => textContent);
  expect(texts).toEqual(['user', 'Hi!', 'Bot']);
});

it('rates a reply from its footer, and withdraws the rating', async () => {
  const { harness, chat } = await renderHost();
  await chat.send('Hi');
  const [prompt, reply] = await harness.getMessages();
  expect(await prompt!.getButtonNames()).not.toContain('Good reply');
  for (const name of ['Good reply', 'Bad reply', 'Bad reply']) await reply!.clickButton(name);
  expect(recordRating.mock.calls).toEqual([['up'], ['down'], [undefined]]);
});

it("passes the unsent text to the composer's actions", async () => {
  const composer = await (await renderHost()).harness.getComposer();
  await composer.setText('abc');
  expect(await composer.getButtonNames()).toContain('Count 3');
});

it("renders a tool's approval with its own template, and any other with the general one", async () => {
  const { harness, chat } = await renderHost(({ results }) =>
    results.length < 2
      ? [
          {
            type: 'approval',
            title: 'Sure?',
            name: results.length ? 'wipe' : 'refund',
            input: { all: true },
          },
        ]
      : [results.map((result) => 'approved' in result && result.approved).join()],
  );
  const turn = chat.send('Go');
  await waitUntil(() => harness.clickButton('Refund'));
  await waitUntil(async () => expect(await harness.getRequests()).toHaveLength(1));
  const [request] = await harness.getRequests();
  expect(await request!.getButtonNames()).toContain('Help');
  expect([await request!.getTitle(), await request!.getArguments()]).toEqual([
    'Sure?',
    [['All', 'Yes']],
  ]);
  await request!.decline();
  expect((await turn).text).toBe('true,false');
});

it("sends a suggestion's prompt, and hides the chips while the turn runs", async () => {
  const { harness } = await renderHost(() => NEVER);
  expect(await harness.getSuggestions()).toEqual(['One', 'Two']);
  await harness.selectSuggestion('Two');
  expect(await harness.getMessages({ text: 'Second!' })).toHaveLength(1);
  expect([await harness.getSuggestions(), await harness.isWaiting()]).toEqual([[], true]);
});
