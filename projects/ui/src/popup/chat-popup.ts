import { BreakpointObserver } from '@angular/cdk/layout';
import {
  Component,
  ElementRef,
  ViewEncapsulation,
  afterRenderEffect,
  computed,
  inject,
  input,
  linkedSignal,
  model,
  viewChild,
} from '@angular/core';
import { takeUntilDestroyed, toObservable, toSignal } from '@angular/core/rxjs-interop';
import { map, switchMap } from 'rxjs';
import type { ConversationStore } from 'turnstream/angular';
import { TsChat } from '../chat/chat';
import { injectLabels } from '../config/chat-ui';
import { TsIcon } from '../shared/icon';
import { TsIconButton } from '../shared/icon-button';
import { isTouchDevice } from '../shared/is-touch-device';
import type { Suggestion } from '../suggestions/suggestions';
import { TemplateScope } from '../templates/template-scope';
import { TsAnnouncer } from '../thread/announcer';

/** A phone in either orientation. */
const FULL_SCREEN_QUERIES = ['(max-width: 36rem)', '(max-height: 28rem)'];

/**
 * A launcher button that opens a chat in a panel. It takes the same content as `<ts-chat>`. The page
 * stays usable beside the panel, except in a viewport up to 36rem wide or 28rem high, where the panel is
 * a full-screen modal dialog. Escape closes it. While it is closed, a finished turn or an open request
 * marks the launcher as unread. Content with `tsPopupActions` goes in its header.
 *
 * @example
 * <ts-chat-popup [chat]="chat" heading="Support">How can we help?</ts-chat-popup>
 */
@Component({
  selector: 'ts-chat-popup',
  imports: [TsAnnouncer, TsChat, TsIcon, TsIconButton],
  hostDirectives: [TemplateScope],
  templateUrl: './chat-popup.html',
  host: { '[attr.data-layout]': 'isFullScreen() ? "full-screen" : layout()' },
  styleUrls: ['../shared/theme.css', './chat-popup.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsChatPopup {
  readonly chat = input.required<ConversationStore>();
  /** Names the panel and the launcher. Default: the label `assistant`. */
  readonly heading = input<string>();
  /** A `sidebar` takes up width where the host is, so make that the last item of a flex row with a height. */
  readonly layout = input<'floating' | 'sidebar'>('floating');
  /** Prompts that are offered at the end of the thread while no turn is running. */
  readonly suggestions = input<readonly Suggestion[]>([]);
  /** Whether the panel is open. */
  readonly open = model(false);

  protected readonly labels = injectLabels();
  protected readonly launcher = viewChild.required<ElementRef<HTMLElement>>('launcher');
  protected readonly panel = viewChild.required<ElementRef<HTMLDialogElement>>('panel');
  protected readonly chatView = viewChild(TsChat);
  protected readonly name = computed(() => this.heading() ?? this.labels().assistant);
  protected readonly isFullScreen = toSignal(
    inject(BreakpointObserver)
      .observe(FULL_SCREEN_QUERIES)
      .pipe(map(({ matches }) => matches)),
    { initialValue: false },
  );

  /** The chat is rendered on first use, and then keeps its state while the panel is closed. */
  protected readonly hasOpened = linkedSignal<boolean, boolean>({
    source: this.open,
    computation: (isOpen, previous) => isOpen || !!previous?.value,
  });

  readonly #hasUnreadReply = linkedSignal({
    source: () => [this.open(), this.chat().id()],
    computation: () => false,
  });
  protected readonly hasUnread = computed(
    () => this.#hasUnreadReply() || (!this.open() && this.chat().requests().length > 0),
  );

  #wasOpen: boolean | undefined;

  constructor() {
    toObservable(this.chat)
      .pipe(
        switchMap(({ turns$ }) => turns$),
        takeUntilDestroyed(),
      )
      .subscribe(() => this.#hasUnreadReply.set(!this.open()));
    afterRenderEffect(() => this.#updatePanel(this.open(), this.isFullScreen()));
  }

  protected closeOnEscape(event: Event): void {
    // An editor in the panel has used this key press.
    if (event.defaultPrevented) return;
    event.preventDefault();
    this.open.set(false);
  }

  #updatePanel(isOpen: boolean, isModal: boolean): void {
    const panel = this.panel().nativeElement;
    const { activeElement, body } = panel.ownerDocument;
    const hadFocus = activeElement === body || panel.contains(activeElement);
    // A panel that starts open does not take focus from the page.
    const isToggled = this.#wasOpen === !isOpen;
    this.#wasOpen = isOpen;

    // jsdom, where an app's tests may run, has only the `open` property.
    if (panel.open && 'close' in panel) panel.close();
    if (isOpen && isModal) panel.showModal();
    else panel.open = isOpen;

    if (!isOpen) {
      if (isToggled && hadFocus) this.launcher().nativeElement.focus();
    } else if (isToggled) {
      // An on-screen keyboard would cover the thread.
      (isTouchDevice() ? panel : this.chatView())?.focus();
    } else if (panel.contains(activeElement)) {
      (activeElement as HTMLElement).focus();
    }
  }
}
