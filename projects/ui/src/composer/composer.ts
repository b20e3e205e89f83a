import { NgTemplateOutlet } from '@angular/common';
import {
  Component,
  ElementRef,
  ViewEncapsulation,
  computed,
  effect,
  inject,
  input,
  linkedSignal,
  model,
  untracked,
  viewChild,
} from '@angular/core';
import type { ConversationStore } from 'turnstream/angular';
import { injectLabels } from '../config/chat-ui';
import { TurnStarter } from '../notice/turn-starter';
import { TsIcon } from '../shared/icon';
import { TsIconButton } from '../shared/icon-button';
import { isTouchDevice } from '../shared/is-touch-device';
import { TemplateScope } from '../templates/template-scope';
import { TsFileDrop } from './file-drop';
import { getFileError } from './file-error';
import { TsTextBox } from './text-box';
import { applyEdit, type TextEdit } from './text-edit';

/**
 * The message input, with Send and Stop buttons, and attachments if the agent supports files. Its
 * text and files are the conversation's `composerDraft`, and stay if a send is refused. A file that the
 * agent's `fileTypes` or `maxFileBytes` excludes is refused when it is added.
 *
 * Enter sends, except in an input method, and Shift+Enter inserts a line break. On a touch device, the
 * button or Ctrl+Enter sends.
 */
@Component({
  selector: 'ts-composer',
  imports: [NgTemplateOutlet, TsFileDrop, TsIcon, TsIconButton, TsTextBox],
  hostDirectives: [TemplateScope],
  templateUrl: './composer.html',
  styleUrls: ['../shared/theme.css', './composer.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsComposer {
  readonly chat = input.required<ConversationStore>();
  /** The unsent text of the current conversation. The initial value is not stored, and a draft replaces it. */
  readonly draft = model('');

  protected readonly labels = injectLabels();
  protected readonly templates = inject(TemplateScope);
  /** Why each of the last added files was refused. */
  protected readonly fileErrors = linkedSignal({
    source: () => this.chat().id(),
    computation: (): readonly string[] => [],
  });
  protected readonly textBox = viewChild.required(TsTextBox);
  protected readonly sendButton = viewChild.required<string, ElementRef<HTMLElement>>(
    'sendButton',
    { read: ElementRef },
  );
  protected readonly canAttachFiles = computed(() => this.chat().capabilities().files);

  readonly #turnStarter = inject(TurnStarter);
  readonly #composerDraft = computed(() => this.chat().composerDraft());
  /** Empty while the agent has no file support, since it would reject the message. */
  protected readonly files = computed(() =>
    this.canAttachFiles() ? this.#composerDraft().files : [],
  );
  protected readonly isEmpty = computed(() => !this.draft().trim() && !this.files().length);
  /** Both texts when they were last synchronized, to detect which of them has changed. */
  #synchronized: { readonly modelText: string; readonly storeText: string } | undefined;

  constructor() {
    effect(() => {
      this.draft();
      this.#composerDraft();
      untracked(() => this.#synchronizeText());
    });
  }

  /** Focuses the text box. */
  focus(): void {
    this.textBox().focus();
  }

  /** Adds files to the next message, and shows an error for each that the agent would reject. */
  attach(files: readonly File[]): void {
    this.#flushPendingChanges();
    const errors = files.map((file) =>
      getFileError(file, this.chat().capabilities(), this.labels()),
    );
    const acceptedFiles = files.filter((_, index) => errors[index] === undefined);
    this.fileErrors.set(errors.filter((error) => error !== undefined));
    this.chat().updateComposerDraft({ files: [...this.#composerDraft().files, ...acceptedFiles] });
    this.focus();
  }

  protected attachSelectedFiles(fileInput: HTMLInputElement): void {
    this.attach([...(fileInput.files ?? [])]);
    // Otherwise, selecting the same file again would fire no `change` event.
    fileInput.value = '';
  }

  protected removeFile(index: number): void {
    this.chat().updateComposerDraft({ files: this.files().toSpliced(index, 1) });
    this.focus();
  }

  protected editText(edit: TextEdit): void {
    this.#setText(applyEdit(this.#composerDraft().text, edit));
  }

  protected send(): void {
    this.focus();
    this.#flushPendingChanges();
    if (this.isEmpty()) return;
    const input = { text: this.draft().trim(), files: this.files() };
    // A message that has entered the thread can be sent again from there. Any other stays here.
    if (!this.#turnStarter.startTurn(this.chat(), (chat) => chat.send(input))) return;
    this.fileErrors.set([]);
    this.textBox().clear();
    this.#setText('');
    if (input.files.length) this.chat().updateComposerDraft({ files: [] });
  }

  protected stop(): void {
    // Stop is removed, so focus has to move. An on-screen keyboard would cover the reply.
    (isTouchDevice() ? this.sendButton().nativeElement : this).focus();
    void this.chat().stop();
  }

  /** Applies a change of the store's `id` or of `draft` whose effect has not run yet. */
  #flushPendingChanges(): void {
    this.chat().updateComposerDraft({});
    this.#synchronizeText();
  }

  #synchronizeText(): void {
    const [modelText, storeText] = [this.draft(), this.#composerDraft().text];
    // The initial value is not stored, or each reload would add it to the restored draft again.
    const previous = (this.#synchronized ??= { modelText, storeText: '' });
    if (modelText !== previous.modelText) this.#setText(modelText);
    else if (storeText !== previous.storeText) this.#setText(storeText);
  }

  #setText(text: string): void {
    this.#synchronized = { modelText: text, storeText: text };
    // A write would reopen a store that `clear()` has emptied.
    if (text !== this.#composerDraft().text) this.chat().updateComposerDraft({ text });
    this.draft.set(text);
  }
}
