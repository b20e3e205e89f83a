import { Component, input } from '@angular/core';
import type { ConversationStore, MessageRef } from 'turnstream/angular';
import { TsMessage } from '../message/message';

/** Reads one message's signal in a separate view, so that a token does not refresh the list. */
@Component({
  selector: 'ts-entry',
  imports: [TsMessage],
  template: `<ts-message [message]="entry().message()" [chat]="chat()" />`,
})
export class TsEntry {
  readonly entry = input.required<MessageRef>();
  readonly chat = input.required<ConversationStore>();
}
