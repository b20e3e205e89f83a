import { Component, ViewEncapsulation, computed, inject, input, output } from '@angular/core';
import type { MessageStatus } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';
import { omit } from 'turnstream/internal';
import { injectLabels } from '../config/chat-ui';
import { TsIcon } from '../shared/icon';
import { TurnStarter } from './turn-starter';

const UNFINISHED_STATUSES: readonly (MessageStatus | undefined)[] = [
  'stopped',
  'interrupted',
  'failed',
];

/**
 * Shows the reconnecting status, the error or a truncation, with a Retry or Continue button. It alone
 * shows the error of a turn that a component could not start, as when `getSendOptions` throws. Continue
 * sends the label `continuePrompt` as a new message, with the previous message's options.
 */
@Component({
  selector: 'ts-notice',
  imports: [TsIcon],
  templateUrl: './notice.html',
  host: { '[attr.data-kind]': 'kind()' },
  styleUrls: ['../shared/theme.css', './notice.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsNotice {
  readonly chat = input.required<ConversationStore>();
  /** Either button is removed when it is clicked, so move focus on this event. */
  readonly retried = output();

  readonly #turnStarter = inject(TurnStarter);
  protected readonly labels = injectLabels();

  readonly #latestError = computed(
    () => this.#turnStarter.getRejection(this.chat()) ?? this.chat().error(),
  );

  protected readonly kind = computed(() => {
    const chat = this.chat();
    if (chat.connection() === 'reconnecting') return 'reconnecting';
    if (this.#latestError()) return 'error';
    if (this.isUnfinished()) return 'unfinished';
    return this.truncation() && 'truncated';
  });

  /** `undefined` while a turn runs or has failed. A storage error says nothing about the turn. */
  readonly #lastSettledMessage = computed(() => {
    const chat = this.chat();
    const error = chat.error();
    if (chat.busy() || (error && error.code !== 'storage_error')) return undefined;
    return chat.thread().at(-1)?.message();
  });

  protected readonly isUnfinished = computed(
    () =>
      this.chat().connection() !== 'reconnecting' &&
      UNFINISHED_STATUSES.includes(this.#lastSettledMessage()?.status),
  );

  protected readonly truncation = computed(() => {
    const reason = this.#lastSettledMessage()?.finishReason;
    return reason === 'length' || reason === 'content-filter' ? reason : null;
  });

  protected readonly error = computed(() => (this.kind() === 'error' ? this.#latestError() : null));

  /** A rejected turn is not in the thread, so its error does not decide this. */
  protected readonly canRetry = computed(
    () => this.isUnfinished() || (!!this.error() && !!this.chat().error()?.retryable),
  );

  protected continueReply(): void {
    const chat = this.chat();
    // The same options select the same model.
    const { sendOptions = {} } = chat.messages().findLast(({ role }) => role === 'user') ?? {};
    this.#turnStarter.startTurn(chat, () =>
      chat.send(this.labels().continuePrompt, omit(sendOptions, 'idempotencyKey')),
    );
    this.retried.emit();
  }

  protected retry(): void {
    this.#turnStarter.startTurn(this.chat(), (chat) => chat.retry());
    this.retried.emit();
  }
}
