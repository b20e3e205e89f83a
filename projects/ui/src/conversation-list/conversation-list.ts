import {
  Component,
  DestroyRef,
  ElementRef,
  Injector,
  ViewEncapsulation,
  afterNextRender,
  inject,
  input,
  output,
  viewChildren,
} from '@angular/core';
import type { ConversationListStore } from 'turnstream/angular';
import { injectLabels } from '../config/chat-ui';
import { TsIcon } from '../shared/icon';
import { TsConversationItem } from './conversation-item';

/**
 * An agent's conversations, newest first, with paging, renaming and deleting.
 *
 * @example
 * <ts-conversation-list [list]="list" [currentId]="chat.id()" (selected)="id.set($event)" />
 */
@Component({
  selector: 'ts-conversation-list',
  imports: [TsConversationItem, TsIcon],
  templateUrl: './conversation-list.html',
  host: { role: 'navigation', tabindex: '-1', '[attr.aria-label]': 'labels().conversations' },
  styleUrls: ['../shared/theme.css', './conversation-list.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsConversationList {
  /** A store from `injectConversationList()`, or one that uses `withConversationList()`. */
  readonly list = input.required<ConversationListStore>();
  /** The id of the open conversation. */
  readonly currentId = input<string | null>();
  /** Returns a conversation's URL. With it the items are links, which can open in a new tab. */
  readonly getUrl = input<(id: string) => string>();
  /** Emits the id of the conversation to open. */
  readonly selected = output<string>();
  /** Emits the id of a conversation that the user has deleted. */
  readonly deleted = output<string>();

  readonly #host = inject<ElementRef<HTMLElement>>(ElementRef).nativeElement;
  readonly #injector = inject(Injector);
  readonly #destroyRef = inject(DestroyRef);
  protected readonly labels = injectLabels();
  protected readonly itemViews = viewChildren(TsConversationItem);

  protected async loadMore(): Promise<void> {
    const list = this.list();
    if (list.loading()) return;
    const itemCount = list.items().length;
    await list.loadMore();
    if (!list.error()) this.#focusItem(itemCount);
  }

  protected async deleteConversation(id: string, index: number): Promise<void> {
    const list = this.list();
    await list.deleteConversation(id);
    if (this.#destroyRef.destroyed || list.items().some((item) => item.id === id)) {
      return;
    }
    this.#focusItem(index);
    this.deleted.emit(id);
  }

  protected retry(): void {
    // The Retry button is removed with the error.
    this.#host.focus();
    void this.list().refresh();
  }

  /** Focuses the item at `index`, or the last one, unless the user has left the list. */
  #focusItem(index: number): void {
    if (this.#destroyRef.destroyed) return;
    afterNextRender(
      () => {
        const { activeElement, body } = this.#host.ownerDocument;
        if (activeElement !== body && !this.#host.contains(activeElement)) return;
        (this.itemViews()[index] ?? this.itemViews().at(-1) ?? this.#host).focus();
      },
      { injector: this.#injector },
    );
  }
}
