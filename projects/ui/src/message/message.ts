import { NgTemplateOutlet } from '@angular/common';
import {
  Component,
  ElementRef,
  EnvironmentInjector,
  Injector,
  ViewEncapsulation,
  afterNextRender,
  computed,
  inject,
  input,
  linkedSignal,
  untracked,
  viewChild,
} from '@angular/core';
import { textOf, type Message, type Part } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';
import { injectLabels } from '../config/chat-ui';
import { TurnStarter } from '../notice/turn-starter';
import { TsCopyButton } from '../shared/copy-button';
import { TsIconButton } from '../shared/icon-button';
import { toChunks, type Chunks } from '../shared/chunks';
import { TemplateScope } from '../templates/template-scope';
import { TsBranchPicker } from './branch-picker';
import { EditDrafts } from './edit-drafts';
import { TsEditor } from './editor';
import { joinPassages } from './join-passages';
import { TsParts } from './parts';

/**
 * Renders one message: its parts, its status, and copy, edit, regenerate, the branch picker, and resend
 * or remove.
 */
@Component({
  selector: 'ts-message',
  imports: [NgTemplateOutlet, TsBranchPicker, TsCopyButton, TsEditor, TsIconButton, TsParts],
  hostDirectives: [TemplateScope],
  templateUrl: './message.html',
  host: {
    role: 'article',
    tabindex: '-1',
    '[attr.aria-label]': 'labels().author[message().role]',
    '[attr.data-role]': 'message().role',
    '[attr.data-status]': 'message().status',
  },
  styleUrls: ['../shared/theme.css', './message.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsMessage {
  readonly message = input.required<Message>();
  /** Enables attachments and resending and, with `capabilities.rewrite`, edit, regenerate and branches. */
  readonly chat = input<ConversationStore>();

  readonly #host = inject<ElementRef<HTMLElement>>(ElementRef).nativeElement;
  /** A branch switch destroys this component, which would cancel its own render callbacks. */
  readonly #injector = inject(EnvironmentInjector).get(Injector);
  readonly #editDrafts = inject(EditDrafts, { optional: true }) ?? new EditDrafts();
  readonly #turnStarter = inject(TurnStarter);
  readonly #messageId = computed(() => this.message().id);
  protected readonly editor = viewChild(TsEditor);
  protected readonly templates = inject(TemplateScope);
  protected readonly labels = injectLabels();
  protected readonly getText = (): string => textOf(this.message());

  protected readonly partChunks = linkedSignal<readonly Part[], Chunks<Part>>({
    source: () => joinPassages(this.message().parts),
    computation: (parts, previous) => toChunks(parts, previous?.value),
  });

  protected readonly hasText = computed(() =>
    this.message().parts.some((part) => part.type === 'text' && part.text),
  );

  protected readonly canRewrite = computed(() => {
    const chat = this.chat();
    return !!chat?.capabilities().rewrite && !chat.busy();
  });

  protected readonly canEdit = computed(() => this.canRewrite() && this.message().role === 'user');

  protected readonly isUnsent = computed(() => {
    const { undelivered, status } = this.message();
    return !!this.chat() && !!undelivered && status !== 'queued' && status !== 'sending';
  });

  protected readonly canRemove = computed(
    () => this.isUnsent() && (!this.message().branch || this.canRewrite()),
  );

  readonly #editKey = computed(() => JSON.stringify([this.chat()?.id(), this.#messageId()]));
  /** Defined while the editor is open. */
  protected readonly editedText = computed(() => this.#editDrafts.getText(this.#editKey()));

  protected readonly canRegenerate = computed(() => {
    const { role, id } = this.message();
    const thread = this.chat()?.thread() ?? [];
    // A greeting answers no user message.
    const isReply = (): boolean => {
      const index = thread.findIndex((ref) => ref.id === id || ref.message().role === 'user');
      return index >= 0 && thread[index]?.id !== id;
    };
    return this.canRewrite() && role === 'assistant' && untracked(isReply);
  });

  protected selectBranch(index: number): void {
    const chat = this.chat();
    const { id, branch } = this.message();
    if (!chat || !branch) return;
    // The sibling is another component. Its arrow takes the focus, so that it can be pressed again.
    const selector = `[data-direction=${index < branch.index ? 'previous' : 'next'}]`;
    const scroller = this.#host.closest('.ts-scroller');
    const getArrows = (): HTMLElement[] => [
      ...(scroller?.querySelectorAll<HTMLElement>(selector) ?? []),
    ];
    const arrowIndex = getArrows().findIndex((arrow) => this.#host.contains(arrow));
    this.#keepFocusInThread();
    chat.selectBranch(id, index);
    afterNextRender(() => getArrows()[arrowIndex]?.focus(), { injector: this.#injector });
  }

  protected resend(): void {
    this.#keepFocusInThread();
    this.#turnStarter.startTurn(this.chat(), (chat) => chat.retry(this.#messageId()));
  }

  protected remove(): void {
    this.#keepFocusInThread();
    this.chat()?.removeMessage(this.message().id);
  }

  protected regenerate(): void {
    this.#keepFocusInThread();
    this.#turnStarter.startTurn(this.chat(), (chat) => chat.regenerate(this.#messageId()));
  }

  protected startEdit(): void {
    this.setEditedText(this.getText());
    afterNextRender(() => this.editor()?.focus(), { injector: this.#injector });
  }

  protected setEditedText(text: string | undefined): void {
    this.#editDrafts.setText(this.#editKey(), text);
  }

  protected submitEdit(text: string): void {
    const [id, editKey] = [this.#messageId(), this.#editKey()];
    if (!this.#turnStarter.startTurn(this.chat(), (chat) => chat.edit(id, text))) return;
    this.#editDrafts.setText(editKey, undefined);
    this.#keepFocusInThread();
  }

  protected cancelEdit(): void {
    this.setEditedText(undefined);
    this.#host.focus();
  }

  /** Call before this message is replaced, or focus would reset to the document body. */
  #keepFocusInThread(): void {
    this.#host.closest<HTMLElement>('.ts-scroller')?.focus();
  }
}
