import {
  Component,
  ViewEncapsulation,
  computed,
  effect,
  input,
  numberAttribute,
  signal,
  untracked,
  viewChild,
} from '@angular/core';
import type { ConversationStore } from 'turnstream/angular';
import { injectLabels } from '../config/chat-ui';
import { EditDrafts } from '../message/edit-drafts';
import { TsIconButton } from '../shared/icon-button';
import { TemplateScope } from '../templates/template-scope';
import { TsAnnouncer } from './announcer';
import { TsEntry } from './entry';
import { injectIsLoading } from './inject-is-loading';
import { TsScroller } from './scroller';
import { ThreadWindow } from './thread-window';
import { TsWaiting } from './waiting';

export const DEFAULT_PAGE_SIZE = 20;

/**
 * The scrollable message list. It renders the latest page, and earlier pages as the user scrolls
 * up: first from memory, then from the server. Projected content is shown while there are no
 * messages. It follows a reply until the user scrolls up or expands a card, and again after the End key.
 */
@Component({
  selector: 'ts-thread',
  imports: [TsAnnouncer, TsEntry, TsIconButton, TsScroller, TsWaiting],
  providers: [EditDrafts],
  hostDirectives: [TemplateScope],
  templateUrl: './thread.html',
  styleUrls: ['../shared/theme.css', './thread.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsThread {
  readonly chat = input.required<ConversationStore>();
  /** Number of messages rendered per page. `Infinity` renders all, for printing or find-in-page. */
  readonly pageSize = input(DEFAULT_PAGE_SIZE, { transform: numberAttribute });

  protected readonly labels = injectLabels();
  protected readonly scroller = viewChild.required(TsScroller);
  protected readonly isLoading = injectIsLoading(this.chat);
  protected readonly isLoadingOlder = signal(false);

  /** Changes when a message is sent or another conversation opens. */
  readonly #lastUserMessageId = computed(() => {
    const thread = this.chat().thread();
    return untracked(() => thread.findLast(({ message }) => message().role === 'user')?.id);
  });

  protected readonly threadWindow = new ThreadWindow(
    computed(() => this.chat().thread()),
    this.pageSize,
    () => this.scroller().isAutoScrolling(),
  );

  protected readonly hasEarlier = computed(
    () => this.threadWindow.hiddenCount() > 0 || this.chat().hasOlder(),
  );

  /** Whether a turn is running with no other visible progress indicator. */
  protected readonly isWaiting = computed(() => {
    const chat = this.chat();
    if (!chat.busy() || chat.requests().length) return false;
    const lastMessage = chat
      .thread()
      .findLast(({ message }) => !message().undelivered)
      ?.message();
    const lastPart = lastMessage?.status === 'streaming' ? lastMessage.parts.at(-1) : undefined;
    return (
      !lastPart ||
      !('streaming' in lastPart || (lastPart.type === 'tool' && lastPart.status === 'running'))
    );
  });

  constructor() {
    effect(() => {
      this.#lastUserMessageId();
      untracked(() => this.scroller().startAutoScroll());
    });
  }

  /** Focuses the scrollable region. */
  focus(): void {
    this.scroller().focus();
  }

  /** Scrolls up (`-1`) or down (`1`) by the visible height. */
  scrollByPage(direction: -1 | 1): void {
    this.scroller().scrollByPage(direction);
  }

  protected async showEarlier(): Promise<void> {
    if (this.isLoadingOlder() || !this.hasEarlier()) return;
    this.scroller().stopAutoScroll();
    if (!this.threadWindow.hiddenCount()) {
      this.isLoadingOlder.set(true);
      await this.chat().loadOlder();
      this.isLoadingOlder.set(false);
    }
    this.threadWindow.showPreviousPage();
  }
}
