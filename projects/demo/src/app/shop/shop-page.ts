import { DatePipe } from '@angular/common';
import { Component, computed, signal } from '@angular/core';
import { agentToken, injectConversation } from 'turnstream/angular';
import { aiSdk } from 'turnstream/ai-sdk';
import {
  TsChatPopup,
  TsComposerActionsTemplate,
  TsFeedback,
  TsMessageFooterTemplate,
  TsMessageHeaderTemplate,
  type Rating,
  type Suggestion,
} from 'turnstream/ui';
import { ORDERS, type Order } from './orders';

const SUPPORT_AGENT = agentToken(() => aiSdk({ endpoint: '/api/agents/support/ai-sdk' }));

/** One per page load, so that the conversation outlasts a visit to another route. */
const CONVERSATION_ID = crypto.randomUUID();

const STARTERS: readonly Suggestion[] = [
  'Where is my kettle?',
  { label: 'Return the grinder', prompt: 'I want to return the grinder' },
  'Ask the warehouse',
];

/** A small product with a popup assistant, which uses the slots, suggestions and feedback. */
@Component({
  selector: 'app-shop-page',
  imports: [
    DatePipe,
    TsChatPopup,
    TsComposerActionsTemplate,
    TsFeedback,
    TsMessageFooterTemplate,
    TsMessageHeaderTemplate,
  ],
  templateUrl: './shop-page.html',
  styleUrl: './shop-page.css',
})
export default class ShopPage {
  protected readonly chat = injectConversation({ agent: SUPPORT_AGENT, id: CONVERSATION_ID });
  protected readonly orders = ORDERS;
  protected readonly isOpen = signal(false);
  protected readonly isDocked = signal(false);
  /** By message id. A real product would also post each to its server. */
  protected readonly ratings = signal<Readonly<Record<string, Rating | undefined>>>({});
  protected readonly suggestions = computed(() => (this.chat.thread().length ? [] : STARTERS));

  protected trackOrder({ id }: Order): void {
    this.isOpen.set(true);
    this.chat.send(`Where is order ${id}?`);
  }

  protected rateReply(messageId: string, rating: Rating | undefined): void {
    this.ratings.update((ratings) => ({ ...ratings, [messageId]: rating }));
  }
}
