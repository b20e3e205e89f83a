import { Component, inject } from '@angular/core';
import { signalStore, withComputed } from '@ngrx/signals';
import { textOf, type MessageStatus } from 'turnstream';
import { withConversation } from 'turnstream/angular';

const ChatStore = signalStore(
  withConversation({ id: 'plain' }),
  withComputed(({ messages }) => ({
    turnCount: () => messages().filter(({ role }) => role === 'user').length,
  })),
);

@Component({
  selector: 'app-plain-chat',
  providers: [ChatStore],
  template: `
    <div role="log" class="scroll-to-bottom" tabindex="0" [attr.aria-busy]="chat.busy()">
      <div>
        @for (message of chat.messages(); track message.id) {
          @let note = message.undelivered ? 'Not delivered' : notes[message.status];
          <p [class]="message.role">
            <span>{{ textOf(message) }}</span>
            @if (note && message.status !== 'sending') {
              <small>{{ note }}</small>
            }
          </p>
        }
      </div>
    </div>
    @if (chat.error(); as error) {
      <p role="alert">{{ error.message }}</p>
      <button class="button" (click)="chat.retry()">Retry</button>
    }
    <form (submit)="$event.preventDefault(); sendMessage(messageInput)">
      <input #messageInput class="field" aria-label="Message" required />
      <button class="button primary">Send</button>
      @if (chat.busy()) {
        <button type="button" class="button" (click)="chat.stop()">Stop</button>
      }
    </form>
    <p class="muted">Turns: {{ chat.turnCount() }} · {{ chat.connection() }}</p>
  `,
  styleUrl: './plain-chat.css',
})
export class PlainChat {
  protected readonly chat = inject(ChatStore);
  protected readonly textOf = textOf;
  protected readonly notes: Partial<Record<MessageStatus, string>> = {
    stopped: 'Stopped',
    interrupted: 'Interrupted',
    failed: 'Failed',
  };

  protected sendMessage(messageInput: HTMLInputElement): void {
    if (messageInput.value.trim()) this.chat.send(messageInput.value);
    messageInput.value = '';
  }
}
