import {
  Component,
  ElementRef,
  Injector,
  afterNextRender,
  computed,
  inject,
  input,
  output,
  signal,
} from '@angular/core';
import type { ConversationSummary } from 'turnstream';
import { injectLabels } from '../config/chat-ui';
import { TsIconButton } from '../shared/icon-button';
import { isComposingKey } from '../shared/is-composing-key';

type Mode = 'view' | 'rename' | 'delete';

/** One conversation of the list, its rename form, or the confirmation of its deletion. */
@Component({
  selector: 'ts-conversation-item',
  imports: [TsIconButton],
  templateUrl: './conversation-item.html',
  host: { '[attr.data-mode]': 'mode()', '(keydown.escape)': 'onEscape($event)' },
})
export class TsConversationItem {
  readonly conversation = input.required<ConversationSummary>();
  readonly url = input<string>();
  readonly isCurrent = input.required<boolean>();
  readonly canRename = input.required<boolean>();
  readonly canDelete = input.required<boolean>();
  readonly selected = output();
  readonly renamed = output<string>();
  readonly deleteConfirmed = output();

  readonly #host = inject<ElementRef<HTMLElement>>(ElementRef).nativeElement;
  readonly #injector = inject(Injector);
  protected readonly labels = injectLabels();
  protected readonly mode = signal<Mode>('view');
  protected readonly title = computed(() => this.conversation().title || this.labels().untitled);
  /** The title when the form opened, so that a later change does not replace what is typed. */
  protected initialTitle = '';

  focus(): void {
    this.#host.querySelector<HTMLElement>('a, button')?.focus();
  }

  /** With a modifier key, the browser opens the link in another tab or window. */
  protected onLinkClick(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    this.selected.emit();
  }

  protected onEscape(event: Event): void {
    if (this.mode() === 'view') return;
    // An enclosing dialog or drawer stays open.
    event.stopPropagation();
    if (isComposingKey(event as KeyboardEvent)) return;
    event.preventDefault();
    this.closeForm();
  }

  protected openForm(mode: Exclude<Mode, 'view'>): void {
    this.initialTitle = this.conversation().title;
    this.#setMode(mode, 'input, button');
  }

  protected closeForm(): void {
    this.#setMode('view', `[data-opens=${this.mode()}]`);
  }

  protected saveTitle(title: string): void {
    // An unchanged default title must continue to follow the first message.
    if (title !== this.initialTitle) this.renamed.emit(title);
    this.closeForm();
  }

  /** Ignores the second click of a double click on the button that opened the confirmation. */
  protected confirmDelete({ detail: clickCount }: MouseEvent): void {
    if (clickCount > 1) return;
    this.deleteConfirmed.emit();
    this.closeForm();
  }

  /** The focused element is removed, so focus moves to the first match of `focusSelector`. */
  #setMode(mode: Mode, focusSelector: string): void {
    this.mode.set(mode);
    afterNextRender(
      () => {
        const element = this.#host.querySelector<HTMLElement>(focusSelector);
        element?.focus();
        if (element instanceof HTMLInputElement) element.select();
      },
      { injector: this.#injector },
    );
  }
}
