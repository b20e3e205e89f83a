import { NgTemplateOutlet } from '@angular/common';
import { Component, inject, input, output } from '@angular/core';
import type { Answer, UserRequest } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';
import { TsRequest } from '../request/request';
import { TemplateScope } from '../templates/template-scope';

/** Renders one request with its custom template, or the default. */
@Component({
  selector: 'ts-request-outlet',
  imports: [NgTemplateOutlet, TsRequest],
  template: `
    @if (templates.findRequestTemplate(request()); as template) {
      <ng-container *ngTemplateOutlet="template; context: { $implicit: request(), respond }" />
    } @else {
      <ts-request [request]="request()" [chat]="chat()" (answered)="respond($event)" />
    }
  `,
})
export class TsRequestOutlet {
  readonly request = input.required<UserRequest>();
  readonly chat = input.required<ConversationStore>();
  readonly answered = output<Answer>();

  protected readonly templates = inject(TemplateScope);
  protected readonly respond = (answer: Answer): void => {
    if (!this.request().answering) this.answered.emit(answer);
  };
}
