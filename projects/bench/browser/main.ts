import { Component, input } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import type { UIMessage } from 'ai';
import { MarkdownComponent, provideMarkdown } from 'ngx-markdown';
import { aiSdk } from 'turnstream/ai-sdk';
import { injectConversation, provideAgentFetch, provideTurnstream } from 'turnstream/angular';
import { TsChat } from 'turnstream/ui';
import { SignalChat } from '../src/signal-chat';
import { ENDPOINT } from '../src/fixture';
import { measureAngularApis } from './angular-apis';
import type { RendererName } from './markdown-renderers';
import { prepareMarkdown } from './markdown-stream';
import { scenario } from './scenario';
import { measureFirstPaint, measureList, measureTurns, storeConversations } from './storage';

@Component({
  selector: 'bench-turnstream',
  imports: [TsChat],
  template: `<ts-chat [chat]="chat" style="height: 100vh" />`,
})
class TurnstreamChat {
  readonly chat = injectConversation({ messages: scenario.history });

  constructor() {
    Object.assign(globalThis, { sendMessage: () => this.chat.send('Hi').then(() => undefined) });
  }
}

@Component({
  selector: 'bench-message',
  imports: [MarkdownComponent],
  template: `@for (part of message().parts; track $index) {
    @if (part.type === 'text') {
      <markdown [data]="part.text" />
    }
  }`,
})
class CompetitorMessage {
  readonly message = input.required<UIMessage>();
}

/** A chat built from `ai` and `ngx-markdown`. `column-reverse` keeps it scrolled to the bottom. */
@Component({
  selector: 'bench-competitor',
  imports: [CompetitorMessage],
  template: `<div
    style="height: 100vh; overflow: auto; display: flex; flex-direction: column-reverse"
  >
    <div>
      @for (message of chat.messages; track message.id) {
        <bench-message [message]="message" style="display: block" />
      }
    </div>
  </div>`,
})
class CompetitorChat {
  readonly chat = new SignalChat(scenario);

  constructor() {
    Object.assign(globalThis, { sendMessage: () => this.chat.sendMessage({ text: 'Hi' }) });
  }
}

@Component({
  selector: 'bench-root',
  imports: [TurnstreamChat, CompetitorChat],
  template: `@if (client === 'turnstream') {
      <bench-turnstream />
    } @else if (client === 'competitor') {
      <bench-competitor />
    }`,
})
class BenchRoot {
  readonly client = scenario.client;
}

void bootstrapApplication(BenchRoot, {
  providers: [
    provideTurnstream(aiSdk({ endpoint: ENDPOINT })),
    provideAgentFetch(scenario.fetch),
    provideMarkdown(),
  ],
}).then(({ injector }) =>
  Object.assign(globalThis, {
    measureList,
    measureTurns,
    storeConversations,
    measureFirstPaint: () => measureFirstPaint(injector),
    measureApis: () => measureAngularApis(injector),
    prepareMarkdown: (name: RendererName, size: number) => prepareMarkdown(injector, name, size),
  }),
);
