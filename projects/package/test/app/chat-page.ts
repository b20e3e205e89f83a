import { Component, input } from '@angular/core';
import { agentToken, injectConversation, injectConversationList } from 'turnstream/angular';
import { durable } from 'turnstream/durable';
import { TsChat, TsCodeBlockTemplate, TsConversationList } from 'turnstream/ui';

const SUPPORT_AGENT = agentToken(() => durable({ endpoint: '/durable' }));

/** A typical user component. The test copies it into each generated app. */
@Component({
  selector: 'app-chat-page',
  imports: [TsChat, TsCodeBlockTemplate, TsConversationList],
  template: `
    <ts-chat [chat]="chat">
      <ng-template tsCodeBlock="mermaid" let-code
        ><figure>{{ code }}</figure></ng-template
      >
    </ts-chat>
    <ts-conversation-list [list]="list" />
    <p id="settlement-count">{{ chat.extra().settlements.length }}</p>
    <p id="connection">{{ chat.connection() }}</p>
    <button type="button" (click)="defaultChat.send('Default')">Ask the default agent</button>
    <p id="default-status">{{ defaultChat.messages().at(1)?.status }}</p>
  `,
})
export class ChatPage {
  readonly id = input.required<string>();
  readonly chat = injectConversation({ agent: SUPPORT_AGENT, id: this.id });
  /** Uses the provider that `ng add` wrote. */
  readonly defaultChat = injectConversation();
  readonly list = injectConversationList();
}
