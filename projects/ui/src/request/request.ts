import { NgTemplateOutlet } from '@angular/common';
import {
  Component,
  ElementRef,
  ViewEncapsulation,
  afterRenderEffect,
  computed,
  input,
  linkedSignal,
  output,
  viewChild,
} from '@angular/core';
import { isObject, type Answer, type QuestionField, type UserRequest } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';
import { omit } from 'turnstream/internal';
import { injectLabels } from '../config/chat-ui';
import { TsArguments } from './arguments';
import { TsInputEditor } from './input-editor';
import { readAnswer } from './read-answer';
import { getRequestTitle } from './request-title';
import { writeAnswer } from './write-answer';

/**
 * Renders an approval request with the tool call's exact arguments, which the user can change if it
 * is `editable`, or a question's form. It never takes focus, so a keystroke intended for the
 * composer cannot approve a call, and it ignores the second click of a double click. Projected content
 * follows the description.
 *
 * @remarks
 * The arguments are labelled values. Their exact JSON starts expanded if there are more than 40 values,
 * or one has more than 2,000 characters. The editor has up to 100 controls and 100,000 characters in
 * total, and says how many other arguments are sent unchanged.
 *
 * @example
 * <ts-request [request]="request" [chat]="chat" (answered)="chat.respond(request.id, $event)" />
 */
@Component({
  selector: 'ts-request',
  imports: [NgTemplateOutlet, TsArguments, TsInputEditor],
  templateUrl: './request.html',
  host: { role: 'group', '[attr.aria-label]': 'title()' },
  styleUrls: ['../shared/theme.css', './request.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsRequest {
  readonly request = input.required<UserRequest>();
  /** Keeps a half-filled form in its `composerDraft`. */
  readonly chat = input<Pick<ConversationStore, 'composerDraft' | 'updateComposerDraft'>>();
  /** Emits the value to pass to `respond()`. */
  readonly answered = output<Answer>();

  protected readonly labels = injectLabels();
  protected readonly title = computed(() => getRequestTitle(this.request(), this.labels()));
  protected readonly readAnswer = readAnswer;
  protected readonly form = viewChild<ElementRef<HTMLFormElement>>('form');

  readonly #savedAnswers = computed(() => this.chat()?.composerDraft().answers);
  readonly #requestId = computed(() => this.request().id);

  protected readonly editor = viewChild(TsInputEditor);
  protected readonly editableInput = computed(() => {
    const request = this.request();
    const input = request.kind === 'approval' && request.editable && request.input;
    return isObject(input) && Object.keys(input).length ? input : undefined;
  });
  /** Defined while the editor is open. */
  protected readonly editedTexts = linkedSignal((): Answer | undefined => {
    const id = this.#requestId();
    const answers = this.#savedAnswers() ?? {};
    return Object.hasOwn(answers, id) ? answers[id] : undefined;
  });

  constructor() {
    afterRenderEffect(() => {
      const [request, form, answers] = [this.request(), this.form(), this.#savedAnswers()];
      if (request.kind !== 'question' || !form || !answers) return;
      writeAnswer(request.fields, form.nativeElement, answers[request.id] ?? {});
    });
  }

  protected saveAnswer(answer: Answer): void {
    const answers = { ...this.#savedAnswers(), [this.request().id]: answer };
    this.chat()?.updateComposerDraft({ answers });
  }

  /** @param texts - `undefined` discards the edit. */
  protected saveEdit(texts: Answer | undefined): void {
    if (texts) this.saveAnswer(texts);
    else {
      this.chat()?.updateComposerDraft({
        answers: omit(this.#savedAnswers() ?? {}, this.#requestId()),
      });
    }
    this.editedTexts.set(texts);
  }

  /** Ignores the second click of a double click, which may hit the next, unread request. */
  protected submitApproval(approved: boolean, { detail: clickCount }: MouseEvent): void {
    if (clickCount > 1) return;
    const editor = this.editor();
    if (!approved || !editor) return this.emitAnswer({ approved });
    const input = editor.readInput();
    if (input) this.emitAnswer({ approved, input });
  }

  protected submitAnswer(fields: readonly QuestionField[], form: HTMLFormElement): void {
    // `required` accepts whitespace. For an empty control, the browser reports it in its own words.
    for (const input of form.querySelectorAll<HTMLInputElement>('[type=text]')) {
      if (!input.value.trim()) input.value = '';
    }
    if (form.reportValidity()) this.emitAnswer(readAnswer(fields, form));
  }

  protected emitAnswer(answer: Answer): void {
    if (!this.request().answering) this.answered.emit(answer);
  }
}
