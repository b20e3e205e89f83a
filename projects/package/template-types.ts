import { Component } from '@angular/core';
import { signalStore } from '@ngrx/signals';
import { defineTool, defineTypes, type InferToolTypes, type ToolPart } from 'turnstream';
import { injectConversation, withConversation } from 'turnstream/angular';
import {
  TsChat,
  TsMessage,
  TsMessageFooterTemplate,
  TsMessageHeaderTemplate,
  TsPartTemplate,
  TsRequestTemplate,
  TsToolTemplate,
} from 'turnstream/ui';
import { z } from 'zod';

/* `check-types.ts` expects an error on each line that is marked, and on no other. */

export const refund = defineTool({
  name: 'refund',
  description: 'Refunds an amount.',
  inputSchema: z.object({ amount: z.number() }),
  execute: () => ({ receipt: 'r' }),
});
const types = defineTypes<
  InferToolTypes<[typeof refund]> & {
    tools: { weather: { input: { city: string }; output: number } };
    data: { progress: number; note: { text: string } };
    metadata: { model: string };
  }
>();
const Store = signalStore(withConversation({ types }));

@Component({
  selector: 'app-typed',
  imports: [
    TsChat,
    TsMessage,
    TsMessageFooterTemplate,
    TsMessageHeaderTemplate,
    TsPartTemplate,
    TsRequestTemplate,
    TsToolTemplate,
  ],
  // prettier-ignore
  template: `
    <ts-chat [chat]="chat">
      <ng-template tsTool="refund" [chat]="chat" let-call let-message="message">
        {{ call.input?.amount?.toFixed() }} {{ message.metadata?.model?.trim() }}
        @if (call.status === 'success') { {{ call.output.receipt.trim() }} }
        {{ call.output.receipt }} <!-- error: possibly 'undefined' -->
        {{ call.input?.city }} <!-- error: 'city' does not exist -->
        {{ message.metadata?.cost }} <!-- error: 'cost' does not exist -->
      </ng-template>
      <ng-template tsTool="refnud" [chat]="chat" /> <!-- error: '"refnud"' is not assignable -->
      <ng-template tsMessageFooter [chat]="chat" let-message>
        {{ message.metadata?.model?.trim() }}
        {{ message.metadata?.cost }} <!-- error: 'cost' does not exist -->
      </ng-template>
      <ng-template tsMessageHeader role="robot" /> <!-- error: '"robot"' is not assignable -->
      <ng-template tsRequest="refund" [chat]="chat" let-request let-respond="respond">
        <button (click)="respond({ approved: true })">{{ request.input?.amount?.toFixed() }}</button>
        {{ request.input?.city }} <!-- error: 'city' does not exist -->
      </ng-template>
      <ng-template tsRequest="refnud" [chat]="chat" /> <!-- error: '"refnud"' is not assignable -->
      <ng-template tsRequest [chat]="chat" let-request>
        @if (request.kind === 'question') { {{ request.fields.length }} }
        {{ request.fields }} <!-- error: 'fields' does not exist -->
      </ng-template>
      <ng-template tsPart="data" [chat]="chat" let-part>
        @if (part.name === 'note') { {{ part.data.text }} } @else { {{ part.data.toFixed() }} }
        {{ part.data.text }} <!-- error: 'text' does not exist -->
      </ng-template>
    </ts-chat>

    <ts-chat [chat]="store">
      <ng-template tsTool="weather" [chat]="store" let-call>
        {{ call.output?.toFixed() }}
        {{ call.output?.receipt }} <!-- error: 'receipt' does not exist -->
      </ng-template>
    </ts-chat>
    @for (item of store.thread(); track item.id) {
      <ts-message [message]="item.message()" [chat]="store" />
      {{ item.message().metadata?.model }}
      {{ item.message().metadata?.cost }} <!-- error: 'cost' does not exist -->
    }

    <ts-chat [chat]="untypedChat">
      <ng-template tsTool="anything" let-call>
        {{ getName(call) }}
        {{ call.output.receipt }} <!-- error: 'unknown' -->
      </ng-template>
      <ng-template tsRequest="anything" let-request>{{ request.toolName }}</ng-template>
      <ng-template [tsTool]="toolName" [chat]="untypedChat" let-call>{{ getName(call) }}</ng-template>
      <ng-template tsPart="data" let-part>
        {{ part.name }}
        {{ part.data.text }} <!-- error: 'unknown' -->
      </ng-template>
    </ts-chat>
  `,
})
export class TypedTemplates {
  readonly chat = injectConversation({ types });
  readonly store = new Store();
  readonly untypedChat = injectConversation();
  readonly toolName: string = 'anything';
  readonly getName = (call: ToolPart): string => call.name;
}
