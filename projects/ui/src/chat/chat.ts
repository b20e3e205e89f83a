import {
  Component,
  ViewEncapsulation,
  computed,
  inject,
  input,
  numberAttribute,
  viewChild,
} from '@angular/core';
import type { ConversationStore } from 'turnstream/angular';
import { TsComposer } from '../composer/composer';
import { TsFileDrop } from '../composer/file-drop';
import { injectLabels } from '../config/chat-ui';
import { TsNotice } from '../notice/notice';
import { TurnStarter } from '../notice/turn-starter';
import { hasVerticalOverflow } from '../shared/has-vertical-overflow';
import { isTouchDevice } from '../shared/is-touch-device';
import { TsSuggestions, type Suggestion } from '../suggestions/suggestions';
import { TemplateScope } from '../templates/template-scope';
import { injectIsLoading } from '../thread/inject-is-loading';
import { DEFAULT_PAGE_SIZE, TsThread } from '../thread/thread';
import { TsRequestOutlet } from './request-outlet';

/**
 * A complete chat: thread, requests, notice and composer. It needs a CSS height. Projected content
 * is shown while there are no messages, and may include templates such as `tsTool` and `tsMessageFooter`.
 *
 * @remarks
 * A template for a role or a tool takes precedence over a general one. A template also works inside the
 * smaller component that it applies to.
 *
 * PageUp and PageDown scroll the thread from the composer, and skip buttons move between the two.
 * Escape cancels an edit. A screen reader announces a reply once, when it ends, up to 1,500 characters,
 * and requests and errors immediately.
 *
 * @example
 * <ts-chat [chat]="chat">Ask me anything.</ts-chat>
 */
@Component({
  selector: 'ts-chat',
  imports: [TsComposer, TsFileDrop, TsNotice, TsRequestOutlet, TsSuggestions, TsThread],
  hostDirectives: [TemplateScope],
  templateUrl: './chat.html',
  styleUrls: ['../shared/theme.css', './chat.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsChat {
  /** A store from `injectConversation()`, or one that uses `withConversation()`. */
  readonly chat = input.required<ConversationStore>();
  /** Number of messages rendered per page. */
  readonly pageSize = input(DEFAULT_PAGE_SIZE, { transform: numberAttribute });
  /** Prompts that are offered at the end of the thread while no turn is running. */
  readonly suggestions = input<readonly Suggestion[]>([]);

  readonly #turnStarter = inject(TurnStarter);
  readonly #isLoading = injectIsLoading(this.chat);
  protected readonly labels = injectLabels();
  protected readonly composer = viewChild.required(TsComposer);
  protected readonly thread = viewChild.required(TsThread);
  protected readonly showsSuggestions = computed(
    () => this.suggestions().length > 0 && !this.chat().busy() && !this.#isLoading(),
  );

  /** Focuses the composer. */
  focus(): void {
    this.composer().focus();
  }

  /** Moves focus off a control that is being removed. An on-screen keyboard would cover the reply. */
  protected restoreFocus(): void {
    (isTouchDevice() ? this.thread() : this.composer()).focus();
  }

  protected sendSuggestion(prompt: string): void {
    this.restoreFocus();
    this.#turnStarter.startTurn(this.chat(), (chat) => chat.send(prompt));
  }

  protected scrollThread(event: Event, direction: -1 | 1): void {
    const target = event.target as Element;
    if (target.matches('select') || hasVerticalOverflow(target)) return;
    event.preventDefault();
    this.thread().scrollByPage(direction);
  }
}
